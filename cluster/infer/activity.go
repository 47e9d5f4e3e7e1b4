package infer

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// busyShare of a link, taken by other traffic, spoils a test of it.
	busyShare = 0.1
	// idleTraffic is the chatter of any idle host.
	idleTraffic cluster.Mbps = 2
	// busyCPU is the share of processors in use above which a host may hold a test back.
	busyCPU float64 = 0.8
	// disturbedShare of the rounds, starved, makes a discovery worth repeating.
	disturbedShare = 0.15
	// observationLife is how long a look at a processor stands.
	observationLife = 2 * time.Second
)

// observe notes what the nodes are doing, so that their own work is not taken for a slow link.
func (p *pass) observe(nodes []string) {
	if p.LatencyOnly || p.ctx.Err() != nil {
		return
	}
	for i, activity := range p.Prober.Observe(p.ctx, nodes) {
		p.activity[nodes[i]] = activity
	}
	p.observedAt = p.Prober.Now()
}

// observeStarved looks again at the ends of starved flows, whose processors may have become busy since.
func (p *pass) observeStarved(flows []Flow, readings []Reading) {
	var ends []string
	for i, flow := range flows {
		if readings[i].Starved && !p.hasBusyCPU(flow.Ends) {
			ends = append(ends, flow.From, flow.To)
		}
	}
	if len(ends) > 0 && p.Prober.Now().Sub(p.observedAt) > observationLife {
		p.observe(slices.Compact(slices.Sorted(slices.Values(ends))))
	}
}

func (p *pass) traffic(v *vertex) (sum cluster.Mbps) {
	for _, host := range v.hosts() {
		if traffic := p.activity[host.name].Traffic; traffic > idleTraffic {
			sum += traffic
		}
	}
	return sum
}

// isQuiet errs on the safe side for a switch, since its hosts' traffic may stay below it.
func (p *pass) isQuiet(v *vertex) bool { return p.traffic(v) <= busyShare*v.link.Bandwidth }

func (p *pass) hasTraffic(v *vertex) bool { return !p.isQuiet(v) }

func (p *pass) isWorking(v *vertex) bool { return p.activity[v.name].CPU > busyCPU }

func (p *pass) hasBusyCPU(ends cluster.Ends) bool {
	return p.isWorking(p.hosts[ends.From]) || p.isWorking(p.hosts[ends.To])
}

func (p *pass) fewHosts(are func(*vertex) bool) bool {
	return float64(len(filter(p.root.hosts(), are))) <= busyShare*float64(len(p.Nodes))
}

// wasDisturbed reports whether jobs got in the way of many of the pass's tests.
func (p *pass) wasDisturbed() bool {
	return float64(p.starved) > disturbedShare*float64(p.rounds) || !p.fewHosts(p.hasTraffic)
}

// isCalm reports whether a discovery would go undisturbed now.
func (p *pass) isCalm() bool {
	return p.fewHosts(func(host *vertex) bool { return p.hasTraffic(host) || p.isWorking(host) })
}
