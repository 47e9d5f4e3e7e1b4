package cost

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// An exchange over more than maxExactShares nodes is priced from sampledShares
	// receivers for each sender, since all its pairs would take seconds.
	maxExactShares = 512
	sampledShares  = 64
)

// pairScratch holds one sending node's row at a time, so memory is never the square of the nodes.
type pairScratch struct {
	ranks []int32
	row   []pairEntry
	peers []int32
}

type pairEntry struct {
	path  topology.Link
	bytes float64
	known bool
}

// share is the members of an exchange that sit on one node.
type share struct {
	node  int32
	ranks []int32
}

// membership is a node's part in an exchange.
type membership struct {
	volume  job.Volume
	members int
	own     []int32
	shares  []share
}

func (m *Meter) addPairs(nodes []int32) {
	s := &m.pairs
	if s.row == nil {
		s.row, s.ranks = make([]pairEntry, len(m.topology.Order)), job.Sequence(m.job.Ranks)
	}
	memberships := map[int32][]membership{}
	for _, exchange := range m.job.Exchanges {
		shares := m.byNode(slices.Clone(exchange.Ranks), nodes)
		for _, own := range shares {
			memberships[own.node] = append(memberships[own.node], membership{job.PerPair(exchange), len(exchange.Ranks), own.ranks, shares})
		}
	}
	for _, sender := range m.byNode(s.ranks, nodes) {
		for _, rank := range sender.ranks {
			for _, arc := range m.job.Flows.Of(rank) {
				if to := nodes[arc.Peer]; to != sender.node && arc.Out != (job.Volume{}) {
					path := m.send(sender.node, to, arc.Out.Bytes)
					m.carry(sender.node, arc.Out.Bytes, 0)
					m.carry(to, 0, arc.Out.Bytes)
					m.total += path.Seconds(arc.Out.Messages, arc.Out.Bytes)
					m.waits[rank] += float64(arc.Out.Messages * path.Latency)
				}
			}
		}
		for _, member := range memberships[sender.node] {
			m.addMembership(sender.node, member)
		}
		m.closeRow(sender.node)
	}
}

func (m *Meter) addMembership(from int32, member membership) {
	stride := 1
	if len(member.shares) > maxExactShares {
		stride = len(member.shares) / sampledShares
	}
	own, others := float64(len(member.own)), float64(member.members-len(member.own))
	if others == 0 {
		return
	}
	var sum topology.Link
	var seen float64
	for i := stride / 2; i < len(member.shares); i += stride {
		if receiver := member.shares[i]; receiver.node != from {
			ranks := float64(len(receiver.ranks))
			path := m.send(from, receiver.node, float64(own*ranks*member.volume.Bytes))
			sum.Latency, sum.PerByte, seen = sum.Latency+float64(ranks*path.Latency), sum.PerByte+float64(ranks*path.PerByte), seen+ranks
		}
	}
	each, bytes := member.volume.Times(others/seen), float64(own*others*member.volume.Bytes)
	m.carry(from, bytes, bytes)
	m.total += float64(own * sum.Seconds(each.Messages, each.Bytes))
	for _, rank := range member.own {
		m.waits[rank] += float64(each.Messages * sum.Latency)
	}
}

// send adds bytes to a pair of the present row, and returns the pair's path.
func (m *Meter) send(from, to int32, bytes float64) topology.Link {
	entry := &m.pairs.row[to]
	if !entry.known {
		*entry = pairEntry{path: m.topology.Path(from, to), known: true}
		m.pairs.peers = append(m.pairs.peers, to)
	}
	entry.bytes += bytes
	return entry.path
}

func (m *Meter) closeRow(from int32) {
	for _, to := range m.pairs.peers {
		entry := &m.pairs.row[to]
		m.offerBusiest(Busiest{Vertex: from, Peer: to, Seconds: float64(entry.bytes * entry.path.PerByte)})
		if m.OnPair != nil {
			m.OnPair(from, to)
		}
		entry.known = false
	}
	m.pairs.peers = m.pairs.peers[:0]
}

// byNode sorts the ranks by node, near nodes together, and returns each node's run of them.
func (m *Meter) byNode(ranks, nodes []int32) []share {
	position := m.topology.Position
	slices.SortFunc(ranks, func(a, b int32) int {
		return cmp.Or(cmp.Compare(position[nodes[a]], position[nodes[b]]), cmp.Compare(a, b))
	})
	var shares []share
	for first, i := 0, 1; i <= len(ranks); i++ {
		if i == len(ranks) || nodes[ranks[i]] != nodes[ranks[first]] {
			shares, first = append(shares, share{nodes[ranks[first]], ranks[first:i]}), i
		}
	}
	return shares
}
