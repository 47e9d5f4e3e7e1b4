package cost

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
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
	volume job.Volume
	own    []int32
	shares []share
}

func (m *Meter) addPairs(nodes []int32) {
	s := &m.pairs
	if s.row == nil {
		s.row, s.ranks = make([]pairEntry, len(m.topology.Order)), job.Sequence(m.job.Ranks)
	}
	memberships := map[int32][]membership{}
	for _, exchange := range m.job.Exchanges {
		shares := byNode(slices.Clone(exchange.Ranks), nodes)
		for _, own := range shares {
			memberships[own.node] = append(memberships[own.node], membership{job.PerPair(exchange), own.ranks, shares})
		}
	}
	for _, sender := range byNode(s.ranks, nodes) {
		for _, rank := range sender.ranks {
			for _, arc := range m.job.Flows.Of(rank) {
				m.waits[rank] += m.send(sender.node, nodes[arc.Peer], arc.Out)
			}
		}
		for _, member := range memberships[sender.node] {
			var wait float64
			for _, receiver := range member.shares {
				wait += m.send(sender.node, receiver.node, member.volume.Times(float64(len(member.own)*len(receiver.ranks))))
			}
			for _, rank := range member.own {
				m.waits[rank] += wait / float64(len(member.own))
			}
		}
		m.closeRow(sender.node)
	}
}

// send adds traffic to the present row, and returns its wait.
func (m *Meter) send(from, to int32, volume job.Volume) float64 {
	if from == to || volume == (job.Volume{}) {
		return 0
	}
	entry := &m.pairs.row[to]
	if !entry.known {
		*entry = pairEntry{path: m.topology.Path(from, to), known: true}
		m.pairs.peers = append(m.pairs.peers, to)
	}
	entry.bytes += volume.Bytes
	m.total += entry.path.Seconds(volume.Messages, volume.Bytes)
	return float64(volume.Messages * entry.path.Latency)
}

func (m *Meter) closeRow(from int32) {
	for _, to := range m.pairs.peers {
		entry := &m.pairs.row[to]
		m.carry(from, entry.bytes, 0)
		m.carry(to, 0, entry.bytes)
		m.offerBusiest(Busiest{Vertex: from, Peer: to, Seconds: float64(entry.bytes * entry.path.PerByte)})
		if m.OnPair != nil {
			m.OnPair(from, to)
		}
		entry.known = false
	}
	m.pairs.peers = m.pairs.peers[:0]
}

// byNode sorts the ranks by node, and returns each node's run of them.
func byNode(ranks, nodes []int32) []share {
	slices.SortFunc(ranks, func(a, b int32) int { return cmp.Or(cmp.Compare(nodes[a], nodes[b]), cmp.Compare(a, b)) })
	var shares []share
	for first, i := 0, 1; i <= len(ranks); i++ {
		if i == len(ranks) || nodes[ranks[i]] != nodes[ranks[first]] {
			shares, first = append(shares, share{nodes[ranks[first]], ranks[first:i]}), i
		}
	}
	return shares
}
