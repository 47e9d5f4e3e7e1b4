package anneal

import "slices"

const (
	// partnerLooks is how many of a host's ranks are looked at for one that would gain from a swap.
	partnerLooks = 4
	maxCluster   = 8
	// Chances are out of odds. That of trading hosts is divided by the ranks on a host.
	odds          = 1 << 16
	hostChance    = odds * 3 / 10
	clusterChance = odds / 8
)

// proposer draws sets of moves that keep the rules.
type proposer struct {
	*Arena
	*layout
	dice
	// focus is the list from which ranks are drawn.
	focus []int32
	moves []move
	// A draw below hostOdds trades two hosts' ranks, and one below clusterOdds a few ranks.
	hostOdds, clusterOdds int32
}

// setOdds gives each kind of move a like share of the work, however many ranks it moves.
func (p *proposer) setOdds() {
	var used int64
	for _, members := range p.members {
		used += int64(min(len(members), 1))
	}
	switch {
	case p.Contiguous && p.FixedShares:
		p.hostOdds = odds
	case p.Contiguous:
		p.hostOdds = odds / 2
	default:
		p.hostOdds = int32(hostChance * used / int64(p.ranks))
	}
	p.clusterOdds = p.hostOdds + clusterChance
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
	case kind < p.hostOdds:
		p.tradeHosts(from, to)
	case kind < p.clusterOdds && (!p.FixedShares || p.count(to) > 1):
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
		return p.below(p.hosts)
	}
	host := p.host[p.likelyPeer(rank)]
	if choice < nearHost || wholeHost && (choice < nearHostIfWhole || host == p.host[rank]) {
		return p.within(p.near[host])
	}
	return host
}

func (p *proposer) send(rank, to int32) { p.moves = append(p.moves, move{rank, p.host[rank], to}) }

func (p *proposer) room(host int32) int32 { return p.slots[host] - p.count(host) }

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
	if p.count(a) <= p.slots[b] && p.count(b) <= p.slots[a] {
		p.sendAll(a, b)
		p.sendAll(b, a)
	}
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
