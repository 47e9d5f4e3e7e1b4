package solve

import (
	"context"

	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// IsExact reports whether the job is small enough on these hosts for every placement to be tried.
func IsExact(shape Shape, hosts []topology.Host) bool { return shape.Ranks <= 8 && len(hosts) <= 8 }

// Solve returns the best of the baseline and the in-order fillings that start at each switch.
func Solve(ctx context.Context, p *Problem) Answer {
	answer := Answer{Nodes: p.Baseline, Meter: cost.NewMeter(p.Job, p.Plain)}
	if p.Baseline != nil {
		answer.Baseline = answer.Meter.Price(p.Plain, p.Baseline)
	}
	best := answer.Baseline
	for _, scope := range p.Scopes {
		for _, top := range p.Steered.Site(scope.Hosts).Switches {
			hosts := scope.Hosts[top.First:top.End]
			slots := make([]int32, len(hosts))
			for i, host := range hosts {
				slots[i] = host.Slots
			}
			nodes := p.Shape.Fill(slots)
			for rank, host := range nodes {
				nodes[rank] = hosts[host].Node
			}
			if nodes == nil || ctx.Err() != nil || cost.Broken(p.Job, p.Plain, nodes) {
				continue
			}
			if price := answer.Meter.Price(p.Plain, nodes); answer.Nodes == nil || p.better(price, best) {
				answer.Nodes, best = nodes, price
			}
		}
	}
	if p.Baseline == nil {
		answer.Baseline = best
	}
	return answer
}
