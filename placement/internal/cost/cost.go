// Package cost prices a placement exactly, and bounds the price of any placement.
package cost

import (
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Cost is a placement's price in seconds.
type Cost struct {
	// Time is the busiest link's time plus the longest wait of any rank.
	Time float64
	// Total sums messages × latency + bytes / bandwidth over all flows.
	Total float64
}

// Load is the bytes that a vertex's uplink carries.
type Load struct {
	Up, Down float64
}

// Busiest is the link that takes the longest.
type Busiest struct {
	// Vertex owns the uplink or, if Peer is not topology.None, sends over the pair.
	Vertex, Peer int32
	Down         bool
	Seconds      float64
}

// Meter prices placements of one job. Its fields describe the last one priced.
// It is not safe for concurrent use.
type Meter struct {
	job *job.Job
	// Loads is by vertex, and Used lists the vertices whose uplink carries anything.
	Loads   []Load
	Used    []int32
	Busiest Busiest
	// OnPair, if set, is told each pair in use on a network of pairs.
	OnPair func(from, to int32)

	topology *topology.Topology
	isUsed   []bool
	waits    []float64
	total    float64
	exchange exchangeScratch
	pairs    pairScratch
}

// NewMeter returns a meter for the job on t, or on any repricing of t.
func NewMeter(j *job.Job, t *topology.Topology) *Meter {
	return &Meter{job: j, Loads: make([]Load, len(t.Parent)), isUsed: make([]bool, len(t.Parent)), waits: make([]float64, j.Ranks)}
}

// Price returns the cost of putting each rank on nodes[rank].
func (m *Meter) Price(t *topology.Topology, nodes []int32) Cost {
	for _, vertex := range m.Used {
		m.Loads[vertex], m.isUsed[vertex] = Load{}, false
	}
	clear(m.waits)
	m.topology, m.Used, m.total, m.Busiest = t, m.Used[:0], 0, Busiest{}
	if t.IsTree() {
		m.addTreeFlows(nodes)
		for _, exchange := range m.job.Exchanges {
			m.addTreeExchange(exchange, nodes)
		}
	} else {
		m.addPairs(nodes)
	}
	for _, vertex := range m.Used {
		load, perByte := m.Loads[vertex], t.Uplink[vertex].PerByte
		m.offerBusiest(Busiest{vertex, topology.None, false, float64(load.Up * perByte)})
		m.offerBusiest(Busiest{vertex, topology.None, true, float64(load.Down * perByte)})
	}
	var wait float64
	for _, seconds := range m.waits {
		wait = topology.Larger(wait, seconds)
	}
	return Cost{Time: m.Busiest.Seconds + wait, Total: m.total}
}

func (m *Meter) offerBusiest(link Busiest) {
	if link.Seconds > m.Busiest.Seconds {
		m.Busiest = link
	}
}

func (m *Meter) carry(vertex int32, up, down float64) {
	if !m.isUsed[vertex] {
		m.isUsed[vertex], m.Used = true, append(m.Used, vertex)
	}
	m.Loads[vertex].Up += up
	m.Loads[vertex].Down += down
}

func (m *Meter) addTreeFlows(nodes []int32) {
	t := m.topology
	for rank, node := range nodes {
		arcs := m.job.Flows.Of(int32(rank))
		for i := range arcs {
			arc := &arcs[i]
			here, there := node, nodes[arc.Peer]
			if here >= there { // the other end counts it, or it stays on the node
				continue
			}
			var path topology.Link
			for here != there {
				if t.Depth[here] >= t.Depth[there] {
					m.carry(here, arc.Out.Bytes, arc.In.Bytes)
					path, here = path.Then(t.Uplink[here]), t.Parent[here]
				} else {
					m.carry(there, arc.In.Bytes, arc.Out.Bytes)
					path, there = path.Then(t.Uplink[there]), t.Parent[there]
				}
			}
			both := arc.Both()
			m.total += path.Seconds(both.Messages, both.Bytes)
			m.waits[rank] += float64(arc.Out.Messages * path.Latency)
			m.waits[arc.Peer] += float64(arc.In.Messages * path.Latency)
		}
	}
}

// Broken reports whether any ranks that talk sit on nodes that cannot reach each other.
func Broken(j *job.Job, t *topology.Topology, nodes []int32) bool {
	if !t.HasBroken() {
		return false
	}
	for rank, node := range nodes {
		for _, arc := range j.Flows.Of(int32(rank)) {
			if other := nodes[arc.Peer]; node < other && t.Broken(node, other) {
				return true
			}
		}
	}
	member := make([]int, len(t.Order)) // the latest exchange, from 1, with a member on each node
	for i, exchange := range j.Exchanges {
		for _, rank := range exchange.Ranks {
			member[nodes[rank]] = i + 1
		}
		for _, pair := range t.Network.Unreachable() {
			if member[pair[0]] == i+1 && member[pair[1]] == i+1 {
				return true
			}
		}
	}
	return false
}
