package cost

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// tier is a kind of container, a node or a switch's own nodes, at its best.
type tier struct {
	// slots is the most ranks in one, and exit is at most any path out of one.
	slots int32
	exit  topology.Link
}

// Bound returns costs that no placement on the hosts of any one domain can beat.
func Bound(j *job.Job, t *topology.Topology, domains [][]topology.Host) Cost {
	node, leaf := tiers(t, domains)
	if int(node.slots) >= j.Ranks {
		return Cost{}
	}
	byRanks, byCuts := rankBound(j, node), cutBound(j.Flows, node, leaf)
	return Cost{Time: max(byRanks.Time, byCuts.Time), Total: max(byRanks.Total, byCuts.Total)}
}

func tiers(t *topology.Topology, domains [][]topology.Host) (node, leaf tier) {
	best := topology.Unusable
	for _, hosts := range domains {
		var together int32
		for i, host := range hosts {
			if i > 0 && t.Parent[host.Node] != t.Parent[hosts[i-1].Node] {
				together = 0
			}
			together = min(together+host.Slots, math.MaxInt32/2)
			node.slots, leaf.slots, best = max(node.slots, host.Slots), max(leaf.slots, together), best.Least(t.Uplink[host.Node])
		}
	}
	node.exit = best.Then(best)
	if !t.IsTree() {
		node.exit.Latency = t.LeastPairLatency()
		return node, node
	}
	best = topology.Unusable
	for vertex := len(t.Order); vertex < len(t.Parent); vertex++ {
		if t.Parent[vertex] != topology.None {
			best = best.Least(t.Uplink[vertex])
		}
	}
	leaf.exit = node.exit.Then(best)
	return node, leaf
}

// rankBound lets each rank share a node with its heaviest peers, and sends the rest of its traffic on the best path.
func rankBound(j *job.Job, node tier) Cost {
	exchanged := make([]job.Volume, j.Ranks)
	for _, exchange := range j.Exchanges {
		remote := job.PerPair(exchange).Times(float64(max(len(exchange.Ranks)-int(node.slots), 0)))
		for _, rank := range exchange.Ranks {
			exchanged[rank] = exchanged[rank].Plus(remote)
		}
	}
	var total, bytes, messages float64
	var values []float64
	for rank, outside := range exchanged {
		arcs := j.Flows.Of(int32(rank))
		remote := func(value func(*job.Arc) float64) (sum float64) {
			if len(arcs) < int(node.slots) {
				return 0
			}
			values = values[:0]
			for i := range arcs {
				values = append(values, value(&arcs[i]))
			}
			slices.Sort(values)
			for _, lighter := range values[:len(values)-int(node.slots-1)] {
				sum += lighter
			}
			return sum
		}
		bothWays := remote(func(arc *job.Arc) float64 { return node.exit.Seconds(arc.Both().Messages, arc.Both().Bytes) })
		total += node.exit.Seconds(outside.Messages, outside.Bytes) + float64(bothWays/2)
		bytes = max(bytes, outside.Bytes+remote(func(arc *job.Arc) float64 { return arc.Out.Bytes }))
		messages = max(messages, outside.Messages+remote(func(arc *job.Arc) float64 { return arc.Out.Messages }))
	}
	return Cost{Time: node.exit.Seconds(messages, bytes), Total: total}
}

// cutBound cuts an arc, as light as any, for each container after the first that a connected group needs.
func cutBound(g *job.Graph, node, leaf tier) (bound Cost) {
	sizes, lightest := connectedGroups(g)
	for _, size := range sizes {
		leafCuts := (size - 1) / leaf.slots
		for level, cuts := range [2]int32{(size-1)/node.slots - leafCuts, leafCuts} {
			if cuts > 0 {
				each := [2]tier{node, leaf}[level].exit.Seconds(lightest.Messages, lightest.Bytes)
				bound = Cost{Time: max(bound.Time, each), Total: bound.Total + float64(each*float64(cuts))}
			}
		}
	}
	return bound
}

// connectedGroups also returns a volume that every arc reaches in its heavier direction.
func connectedGroups(g *job.Graph) (sizes []int32, lightest job.Volume) {
	lightest = job.Volume{Messages: math.Inf(1), Bytes: math.Inf(1)}
	seen, group := make([]bool, g.Ranks()), make([]int32, 0, g.Ranks())
	for first := range int32(g.Ranks()) {
		if seen[first] {
			continue
		}
		seen[first], group = true, append(group[:0], first)
		for i := 0; i < len(group); i++ {
			arcs := g.Of(group[i])
			for a := range arcs {
				arc := &arcs[a]
				lightest.Messages = topology.Smaller(lightest.Messages, topology.Larger(arc.Out.Messages, arc.In.Messages))
				lightest.Bytes = topology.Smaller(lightest.Bytes, topology.Larger(arc.Out.Bytes, arc.In.Bytes))
				if !seen[arc.Peer] {
					seen[arc.Peer], group = true, append(group, arc.Peer)
				}
			}
		}
		sizes = append(sizes, int32(len(group)))
	}
	return sizes, lightest
}
