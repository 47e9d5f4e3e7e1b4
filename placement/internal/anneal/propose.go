package anneal

import (
	"cmp"
	"slices"
)

const (
	// partnerLooks is how many of a host's ranks are looked at for one that would gain from a swap.
	partnerLooks = 4
	maxCluster   = 8
	odds         = 1 << 16
)

const (
	hostShare    = 0.3
	clusterShare = 0.0625
	leafShare    = 0.05
)

// proposer draws sets of moves that keep the rules.
type proposer struct {
	*Arena
	*layout
	dice
	// focus is the list from which ranks are drawn.
	focus []int32
	moves []move
	// Out of odds, a draw below leafOdds trades two switches' ranks, one below
	// hostOdds two hosts', and one below clusterOdds a few ranks.
	leafOdds, hostOdds, clusterOdds int32
	scratch                         [2][]int32
}

// setOdds gives each kind of move a like share of the work, however many ranks it moves.
func (p *proposer) setOdds() {
	var hosts, groups float64
	group := int32(-1)
	for host, members := range p.members {
		if len(members) > 0 {
			hosts++
			if p.hosts[host].group != group {
				groups, group = groups+1, p.hosts[host].group
			}
		}
	}
	if p.isTree && p.groups > 1 {
		p.leafOdds = int32(odds * leafShare * groups / float64(p.ranks))
	}
	p.hostOdds = p.leafOdds + int32(odds*hostShare*hosts/float64(p.ranks))
	p.clusterOdds = p.hostOdds + int32(odds*clusterShare)
	if p.Contiguous {
		p.hostOdds = odds / 2
		if p.FixedShares {
			p.hostOdds = odds
		}
	}
}

// propose fills moves. It may leave them empty.
func (p *proposer) propose() {
	p.moves = p.moves[:0]
	rank, kind := p.among(p.focus), p.below(odds)
	from := p.host[rank]
	if p.Contiguous && kind >= p.hostOdds {
		p.shiftRun(rank)
		return
	}
	switch to := p.target(rank, kind < p.hostOdds || p.count(from) == 1); {
	case to == from:
	case kind < p.leafOdds:
		p.tradeLeaves(from, to)
	case kind < p.hostOdds:
		p.tradeHosts(from, to)
	case kind < p.clusterOdds && !p.FixedShares || kind < p.clusterOdds && p.count(to) > 1:
		p.tradeClusters(rank, to)
	default:
		p.tradeRanks(rank, to)
	}
}

func (p *proposer) likelyPeer(rank int32) int32 {
	return p.likely[rank*likelyPeers+p.below(likelyPeers)]
}

// target draws a host for a rank: a peer's, or one near a peer's, or now and then any.
func (p *proposer) target(rank int32, wholeHost bool) int32 {
	const choices, anyHost, nearHost, nearHostIfWhole = 32, 1, 6, 24
	choice := p.below(choices)
	if choice < anyHost {
		return p.below(int32(len(p.hosts)))
	}
	host := p.host[p.likelyPeer(rank)]
	if choice < nearHost || wholeHost && (choice < nearHostIfWhole || host == p.host[rank]) {
		return p.within(p.near[host])
	}
	return host
}

func (p *proposer) send(rank, to int32) { p.moves = append(p.moves, move{rank, p.host[rank], to}) }

func (p *proposer) room(host int32) int32 { return p.hosts[host].slots - p.count(host) }

// tradeRanks moves a rank to a host, alone if there is room, or in exchange for one there.
func (p *proposer) tradeRanks(rank, to int32) {
	from := p.host[rank]
	switch {
	case p.count(to) == 0 && p.FixedShares:
		p.tradeHosts(from, to)
	case p.count(to) == 0 || !p.FixedShares && p.room(to) > 0 && p.below(2) == 0:
		p.send(rank, to)
	default:
		p.send(rank, to)
		p.send(p.partner(to, from), from)
	}
}

// partner draws a rank of a host, favouring one with a peer on the other host.
func (p *proposer) partner(host, other int32) (rank int32) {
	for range min(partnerLooks, p.count(host)) {
		if rank = p.among(p.members[host]); p.host[p.likelyPeer(rank)] == other {
			break
		}
	}
	return rank
}

// tradeClusters moves a few ranks that talk, in exchange for as many as must make way.
func (p *proposer) tradeClusters(rank, to int32) {
	from := p.host[rank]
	sent := p.sendCluster(rank, to, 2+p.below(min(maxCluster, max(p.count(from), 2))-1))
	back := sent - p.room(to)
	if p.FixedShares || p.below(2) == 0 && sent <= p.count(to) {
		back = sent
	}
	if back > p.count(to) || back > 0 && p.sendCluster(p.partner(to, from), from, back) < back {
		p.moves = p.moves[:0]
	}
}

// sendCluster sends a rank and peers on its host, up to size in all, and counts them.
func (p *proposer) sendCluster(rank, to, size int32) int32 {
	const drawsPerRank = 4
	first := len(p.moves)
	p.send(rank, to)
	for draws := size * drawsPerRank; draws > 0 && len(p.moves)-first < int(size); draws-- {
		cluster := p.moves[first:]
		peer := p.likelyPeer(cluster[p.below(int32(len(cluster)))].rank)
		if p.host[peer] == p.host[rank] && !slices.ContainsFunc(cluster, func(m move) bool { return m.rank == peer }) {
			p.send(peer, to)
		}
	}
	return int32(len(p.moves) - first)
}

func (p *proposer) sendAll(from, to int32) {
	for _, rank := range p.members[from] {
		p.send(rank, to)
	}
}

// tradeHosts exchanges all the ranks of two hosts.
func (p *proposer) tradeHosts(a, b int32) {
	if p.count(a) <= p.hosts[b].slots && p.count(b) <= p.hosts[a].slots {
		p.sendAll(a, b)
		p.sendAll(b, a)
	}
}

// tradeLeaves exchanges the ranks of the switches of two hosts, host by host.
func (p *proposer) tradeLeaves(a, b int32) {
	if p.hosts[a].group == p.hosts[b].group || !p.sendLeaf(a, b) || !p.sendLeaf(b, a) {
		p.moves = p.moves[:0]
	}
}

// sendLeaf sends the fullest hosts of one switch to the best of another, if they fit.
func (p *proposer) sendLeaf(from, to int32) bool {
	for side, member := range [2]int32{from, to} {
		leaf := &p.site.Switches[p.site.Leaf[member]]
		p.scratch[side] = p.scratch[side][:0]
		for host := leaf.First; host < leaf.Direct; host++ {
			if side == 1 || p.count(host) > 0 {
				p.scratch[side] = append(p.scratch[side], host)
			}
		}
	}
	sources, targets := p.scratch[0], p.scratch[1]
	if len(sources) > len(targets) {
		return false
	}
	slices.SortStableFunc(sources, func(a, b int32) int { return cmp.Compare(p.count(b), p.count(a)) })
	slices.SortStableFunc(targets, func(a, b int32) int {
		return cmp.Compare(int64(p.hosts[b].slots)*int64(p.hosts[a].perByte+1), int64(p.hosts[a].slots)*int64(p.hosts[b].perByte+1))
	})
	for i, source := range sources {
		if p.count(source) > p.hosts[targets[i]].slots {
			return false
		}
		p.sendAll(source, targets[i])
	}
	return true
}

// shiftRun keeps ranks contiguous: it sends those from rank to one end of its host's
// run to the host of the next run, or to an empty host.
func (p *proposer) shiftRun(rank int32) {
	from, step := p.host[rank], 2*p.below(2)-1
	beyond := rank
	for beyond >= 0 && beyond < p.ranks && p.host[beyond] == from {
		beyond += step
	}
	to := p.within(p.near[from])
	if p.count(to) > 0 {
		if beyond < 0 || beyond == p.ranks {
			return
		}
		to = p.host[beyond]
	}
	if (beyond-rank)*step <= p.room(to) {
		for ; rank != beyond; rank += step {
			p.send(rank, to)
		}
	}
}
