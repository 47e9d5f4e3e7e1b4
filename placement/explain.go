package placement

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/solve"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Cost is a placement's price in seconds, on the network without others' load.
// It is a floor for the real communication time, not a forecast.
type Cost struct {
	// Time is the busiest link's time plus the longest wait of any rank. On a
	// network of pairs, each node's port and each pair is a link.
	Time float64
	// Total sums messages × latency + bits / bandwidth over all flows.
	Total float64
}

// Placement is an answer, with its reasons.
type Placement struct {
	// Nodes is each rank's node number.
	Nodes []int
	// Baseline is the cost of filling the eligible nodes in listed order, under the
	// constraints and whichever preferences for nodes the answer keeps. LowerBound is
	// a cost that no placement can beat.
	Cost, Baseline, LowerBound Cost
	// BaselineNodes is each rank's node number in the baseline.
	BaselineNodes []int32
	// NoGain is set when nothing better than the baseline's cost exists or was found.
	NoGain bool
	// Bottleneck is nil when no link carries any bytes.
	Bottleneck *Bottleneck
	// Loads is what Pool.Held should gain while the placement is reserved.
	Loads []LinkLoad
	// Stale and Assumed are set when the job uses a link whose figures are so.
	Stale, Assumed bool
}

// Bottleneck is the link that takes the longest to carry its traffic.
type Bottleneck struct {
	// Link names the node or switch whose uplink it is, or a pair as "a→b".
	Link string
	// Direction is "up" or "down", or empty for a pair.
	Direction string
	Seconds   float64
}

func explain(problem *solve.Problem, answer solve.Answer) *Placement {
	plain, network, meter := problem.Plain, problem.Plain.Network, answer.Meter
	p := &Placement{Nodes: make([]int, len(answer.Nodes)), Baseline: Cost(answer.Baseline), BaselineNodes: answer.BaselineNodes}
	for rank, node := range answer.Nodes {
		p.Nodes[rank] = int(node)
	}
	meter.OnPair = func(from, to int32) { p.relyOn(network.Path(int(from), int(to))) }
	price := meter.Price(plain, answer.Nodes)
	p.Cost = Cost(price)
	// Rounding must not lift a tight bound over the cost.
	p.LowerBound = Cost{Time: min(answer.Bound.Time, price.Time), Total: min(answer.Bound.Total, price.Total)}
	p.NoGain = !problem.Gains(price, answer.Baseline)
	p.Bottleneck = bottleneck(network, meter.Busiest)
	if p.Bottleneck != nil {
		p.Loads = make([]LinkLoad, 0, len(meter.Used))
	}
	slices.Sort(meter.Used)
	for _, vertex := range meter.Used {
		if network.IsTree() {
			p.relyOn(network.Uplink(int(vertex)))
		}
		if load := meter.Loads[vertex]; load != (cost.Load{}) && p.Bottleneck != nil {
			share := plain.Uplink[vertex].PerByte / price.Time
			p.Loads = append(p.Loads, LinkLoad{Link: network.Name(int(vertex)), Up: min(load.Up*share, 1), Down: min(load.Down*share, 1)})
		}
	}
	return p
}

func (p *Placement) relyOn(link cluster.Link) {
	p.Stale = p.Stale || link.Stale
	p.Assumed = p.Assumed || link.Origin == cluster.Assumed
}

func bottleneck(network *cluster.Network, busiest cost.Busiest) *Bottleneck {
	if busiest.Seconds == 0 {
		return nil
	}
	b := &Bottleneck{Link: network.Name(int(busiest.Vertex)), Seconds: busiest.Seconds}
	switch {
	case busiest.Peer != topology.None:
		b.Link += "→" + network.Name(int(busiest.Peer))
	case busiest.Down:
		b.Direction = "down"
	default:
		b.Direction = "up"
	}
	return b
}
