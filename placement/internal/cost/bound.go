package cost

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Bound returns costs that no placement on the hosts of any one domain can beat.
// It lets each rank share a node with its heaviest peers, and prices the rest of
// its traffic on the best path that there is.
func Bound(j *job.Job, t *topology.Topology, domains [][]topology.Host) Cost {
	var slots int32
	best := topology.Link{Latency: math.Inf(1), PerByte: math.Inf(1)}
	for _, hosts := range domains {
		for _, host := range hosts {
			link := t.Uplink[host.Node]
			slots = max(slots, host.Slots)
			if link.Latency < best.Latency || link.PerByte < best.PerByte {
				best = topology.Link{Latency: min(best.Latency, link.Latency), PerByte: min(best.PerByte, link.PerByte)}
			}
		}
	}
	if int(slots) >= j.Ranks {
		return Cost{}
	}
	if best = best.Then(best); !t.IsTree() {
		best.Latency = t.LeastPairLatency()
	}

	exchanged := make([]job.Volume, j.Ranks)
	for _, exchange := range j.Exchanges {
		remote := job.PerPair(exchange).Times(float64(max(len(exchange.Ranks)-int(slots), 0)))
		for _, rank := range exchange.Ranks {
			exchanged[rank] = exchanged[rank].Plus(remote)
		}
	}
	var total, busiest, wait float64
	var values []float64
	for rank, outside := range exchanged {
		arcs := j.Flows.Of(int32(rank))
		remote := func(value func(*job.Arc) float64) (sum float64) {
			if len(arcs) < int(slots) {
				return 0
			}
			values = values[:0]
			for i := range arcs {
				values = append(values, value(&arcs[i]))
			}
			slices.Sort(values)
			for _, lighter := range values[:len(values)-int(slots-1)] {
				sum += lighter
			}
			return sum
		}
		total += best.Seconds(outside.Messages, outside.Bytes) + float64(remote(func(arc *job.Arc) float64 {
			return best.Seconds(arc.Both().Messages, arc.Both().Bytes)
		})/2)
		busiest = max(busiest, outside.Bytes+remote(func(arc *job.Arc) float64 { return arc.Out.Bytes }))
		wait = max(wait, outside.Messages+remote(func(arc *job.Arc) float64 { return arc.Out.Messages }))
	}
	bound := Cost{Time: best.Seconds(wait, busiest), Total: total}

	// A connected group on several nodes has a flow cut for each node but the first.
	if cuts, lightest := forcedCuts(j.Flows, slots); cuts > 0 {
		each := best.Seconds(lightest.Messages, lightest.Bytes)
		bound = Cost{Time: max(bound.Time, each), Total: max(bound.Total, each*float64(cuts))}
	}
	return bound
}

// forcedCuts counts the arcs that must join different nodes, and returns a volume
// that the heavier direction of every arc reaches.
func forcedCuts(g *job.Graph, slots int32) (cuts int32, lightest job.Volume) {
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
				if messages := topology.Larger(arc.Out.Messages, arc.In.Messages); messages < lightest.Messages {
					lightest.Messages = messages
				}
				if bytes := topology.Larger(arc.Out.Bytes, arc.In.Bytes); bytes < lightest.Bytes {
					lightest.Bytes = bytes
				}
				if !seen[arc.Peer] {
					seen[arc.Peer], group = true, append(group, arc.Peer)
				}
			}
		}
		cuts += int32(len(group)-1) / slots
	}
	return cuts, lightest
}
