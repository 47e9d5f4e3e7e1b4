package infer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// WatchPause is the least time between two passes of Watch.
	WatchPause = 40 * time.Second
	// restPerRound keeps routine tests under 0.5 % of a link: a host takes part in two at most, queues drain after them.
	restPerRound = 600
	// watchPings is how many pairs a pass pings at least; a large cluster gets one for each node.
	watchPings = 256
	// drift is the weight of a routine reading in a link's figure.
	drift = 0.25
)

// Watch checks the map against the network, at small cost, and pins any change
// to its link. It returns how long to rest before the next pass.
func (m *Map) Watch(ctx context.Context, options Options) (updated *Map, changes []Change, rest time.Duration, err error) {
	options.Nodes = filter(options.Nodes, m.Knows)
	p := newPass(ctx, m, options)
	p.routine = true
	p.observe(p.Nodes)
	p.pingOldest()
	p.benchIsolated()
	unplaced := filter(p.Nodes, func(name string) bool { return p.usable[name] && isUnmeasured(p.hosts[name]) })
	switch {
	case len(p.Nodes) < 2:
	case !p.LatencyOnly && p.surveyed == 0 && p.isCalm() && p.Prober.Now().After(p.retryAt):
		p.routine = p.retryAt.IsZero()
		p.discoverAll()
	case p.isTree() && len(unplaced) == len(p.Nodes):
		p.discoverAll()
	case !p.isTree():
		if p.fitLatency(); p.asPairs {
			p.adoptPositions()
		}
		p.patrolPairs()
	case len(unplaced) > 0:
		p.fitIn(unplaced)
		fallthrough
	default:
		p.patrol()
	}
	updated, changes, err = p.finish()
	return updated, changes, max(WatchPause, restPerRound*p.patrolled), err
}

// pingOldest refreshes the stalest latencies, and retries every broken pair.
func (p *pass) pingOldest() {
	pairs := filter(sortedPairs(p.pings), func(ends cluster.Ends) bool {
		_, hasFrom := p.number[ends.From]
		_, hasTo := p.number[ends.To]
		return hasFrom && hasTo
	})
	age := func(ends cluster.Ends) time.Time {
		if p.pings[ends].broken() {
			return time.Time{}
		}
		return p.pings[ends].at
	}
	slices.SortStableFunc(pairs, func(a, b cluster.Ends) int { return age(a).Compare(age(b)) })
	p.traceBreaks(p.pingFirmly(pairs[:min(len(pairs), max(watchPings, len(p.Nodes)))]))
}

// patrol gives each quiet link one short test against a sibling, lowest links first.
func (p *pass) patrol() {
	p.step("checking links")
	for _, host := range p.root.hosts() {
		p.usable[host.name] = p.usable[host.name] && p.isQuiet(host)
	}
	for _, level := range byHeight(p.root) {
		p.recheck(p.suspects(filter(level, p.canPatrol)))
	}
}

func (p *pass) canPatrol(v *vertex) bool { return p.canTest(v) && p.isQuiet(v) && !isUnmeasured(v) }

// byHeight lists the vertices below root: hosts, then racks, and so on up.
func byHeight(root *vertex) [][]*vertex {
	height := map[*vertex]int{}
	below := filter(root.subtree(), func(v *vertex) bool { return v != root })
	for _, v := range below {
		height[v.parent] = max(height[v.parent], height[v]+1)
	}
	slices.SortStableFunc(below, func(a, b *vertex) int { return cmp.Compare(height[a], height[b]) })
	return groupBy(below, func(v *vertex) int { return height[v] })
}

// suspects pairs the vertices with siblings of like speed, and returns the ends of the tests that surprise twice.
func (p *pass) suspects(level []*vertex) (suspects []*vertex) {
	var rounds [2][]duel
	for _, family := range groupBy(shuffled(p, level), func(v *vertex) *vertex { return v.parent }) {
		slices.SortStableFunc(family, func(a, b *vertex) int { return cmp.Compare(speedClass(b), speedClass(a)) })
		for i := 0; i+1 < len(family); i += 2 {
			rounds[0] = append(rounds[0], duel{family[i], family[i+1]})
		}
		last := family[len(family)-1]
		if peers := filter(p.peersOf(last), p.canPatrol); len(family)%2 == 1 && len(peers) > 0 {
			rounds[1] = append(rounds[1], duel{last, shuffled(p, peers)[0]})
		}
	}
	for _, duels := range rounds {
		for i, reading := range p.fight(duels) {
			d := duels[i]
			p.patrolled = max(p.patrolled, p.duration(nil, d.expected()))
			if reading.Rate > 0 && d.surprises(reading.Rate) {
				reading = p.fight(duels[i : i+1])[0]
			}
			switch {
			case reading.Rate == 0:
			case d.surprises(reading.Rate):
				suspects = append(suspects, d.from, d.to)
			default:
				p.refresh(d, reading.Rate)
			}
		}
	}
	return uniquely(suspects)
}

func uniquely(vertices []*vertex) []*vertex {
	last := numbering(vertices)
	var unique []*vertex
	for i, v := range vertices {
		if last[v] == i {
			unique = append(unique, v)
		}
	}
	return unique
}

func (d duel) surprises(rate cluster.Mbps) bool { return differs(d.expected(), rate) }

// refresh lets a reading that fits renew the links that it tested to their full rate.
func (p *pass) refresh(d duel, rate cluster.Mbps) {
	for _, v := range []*vertex{d.from, d.to} {
		if !differs(v.link.Bandwidth, rate) {
			// Noise only slows a test, so a figure follows readings down slowly.
			v.link.Bandwidth = max(rate, v.link.Bandwidth+drift*(rate-v.link.Bandwidth))
			v.link.MeasuredAt = p.Prober.Now()
		}
	}
}
