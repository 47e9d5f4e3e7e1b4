// Package anneal improves a placement by simulated annealing, on integer costs
// that are kept up to date move by move.
package anneal

import (
	"math"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// Prices and volumes are scaled so that their products cannot overflow: a link
	// costs at most maxPrice, and all messages, or all bytes, add up to maxVolume.
	maxPrice  = 1 << 24
	maxVolume = 1 << 31
	// worstRatio is how much worse than the start's worst path a link can look. One
	// dreadful link would otherwise leave no digits for the others.
	worstRatio = 16
	// likelyPeers is the size of each rank's table of peers, drawn by weight.
	likelyPeers = 16
	// leastNearHosts is the fewest hosts that count as a host's neighbourhood.
	leastNearHosts = 4
)

// Rules limit how ranks may move.
type Rules struct {
	// FixedShares keeps the number of ranks that share a node.
	FixedShares bool
	// Contiguous keeps each node's ranks consecutive.
	Contiguous bool
}

// arc is the traffic with one peer, scaled. Messages and bytes count both directions.
type arc struct {
	peer                  int32
	messages, bytes       uint32
	outMessages, outBytes uint32
}

// span is a run of hosts.
type span struct{ first, end int32 }

// Arena is a job and the hosts that it may move over, in integers. It is
// immutable, and shared by concurrent searches.
type Arena struct {
	Rules
	network
	byTotal bool
	// hostOf is by node; slots and near are by host.
	hostOf, slots []int32
	near          []span
	// broken is set if some hosts cannot reach each other.
	broken bool

	ranks int32
	start []int32
	arcs  []arc
	// sent and received are each rank's bytes.
	sent, received []int64
	likely         []int32
}

// NewArena prepares a search from placements like start, which gives each rank's node.
func NewArena(graph *job.Graph, site *topology.Site, start []int32, rules Rules, byTotal bool) *Arena {
	t := site.Topology
	a := &Arena{Rules: rules, byTotal: byTotal, ranks: int32(graph.Ranks()), start: graph.Start, hostOf: make([]int32, len(t.Order))}
	inSite := make([]bool, len(t.Order))
	for i, host := range site.Hosts {
		a.hostOf[host.Node], inSite[host.Node] = int32(i), true
		at := &site.Switches[site.Leaf[i]]
		for at.End-at.First < leastNearHosts && at.Parent != topology.None {
			at = &site.Switches[at.Parent]
		}
		a.slots, a.near = append(a.slots, host.Slots), append(a.near, span{at.First, at.End})
	}
	for _, pair := range t.Network.Unreachable() {
		a.broken = a.broken || inSite[pair[0]] && inSite[pair[1]]
	}
	a.network = newNetwork(site, worstPath(graph, site, start))
	a.addTraffic(graph)
	return a
}

// worstPath is the path that is to cost maxPrice.
func worstPath(graph *job.Graph, site *topology.Site, start []int32) (worst topology.Link) {
	include := func(from, to int32) {
		path := site.Topology.Path(from, to)
		worst.Latency, worst.PerByte = max(worst.Latency, path.Latency*worstRatio), max(worst.PerByte, path.PerByte*worstRatio)
	}
	for rank, node := range start {
		for _, flow := range graph.Of(int32(rank)) {
			if node < start[flow.Peer] {
				include(node, start[flow.Peer])
			}
		}
	}
	// A start on links without latency must still see that others have some.
	for i := 1; i < len(site.Hosts) && worst.Latency == 0; i++ {
		include(site.Hosts[0].Node, site.Hosts[i].Node)
	}
	return worst
}

// addTraffic scales messages and bytes to one unit of cost.
func (a *Arena) addTraffic(graph *job.Graph) {
	volume := graph.Volume()
	var perMessage, perByte float64
	if seconds := max(volume.Messages*a.worst.Latency, volume.Bytes*a.worst.PerByte); seconds > 0 {
		perMessage, perByte = a.worst.Latency/seconds*maxVolume, a.worst.PerByte/seconds*maxVolume
	}
	round := func(v job.Volume) (messages, bytes uint32) {
		return uint32(math.Round(v.Messages * perMessage)), uint32(math.Round(v.Bytes * perByte))
	}
	a.arcs, a.likely = make([]arc, len(graph.Arcs)), make([]int32, 0, a.ranks*likelyPeers)
	a.sent, a.received = make([]int64, a.ranks), make([]int64, a.ranks)
	for rank := range a.ranks {
		arcs := a.of(rank)
		for i, flow := range graph.Of(rank) {
			outMessages, outBytes := round(flow.Out)
			inMessages, inBytes := round(flow.In)
			arcs[i] = arc{peer: flow.Peer, messages: outMessages + inMessages, bytes: outBytes + inBytes, outMessages: outMessages, outBytes: outBytes}
			a.sent[rank] += int64(outBytes)
			a.received[rank] += int64(inBytes)
		}
		a.addLikely(rank)
	}
}

// addLikely lists a rank's peers, each about as often as its share of the traffic.
func (a *Arena) addLikely(rank int32) {
	weight := func(flow arc) int64 { return int64(flow.messages) + int64(flow.bytes) + 1 }
	var all, sum, listed int64
	for _, flow := range a.of(rank) {
		all += weight(flow)
	}
	for _, flow := range a.of(rank) {
		for sum += weight(flow); listed < likelyPeers && (2*listed+1)*all <= 2*likelyPeers*sum; listed++ {
			a.likely = append(a.likely, flow.peer)
		}
	}
	for ; listed < likelyPeers; listed++ {
		a.likely = append(a.likely, rank)
	}
}

func (a *Arena) of(rank int32) []arc { return a.arcs[a.start[rank]:a.start[rank+1]] }
