package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	maxStreams = 64
	// stillRising is the gain from doubling the streams that shows that the link was not yet full.
	stillRising = 1.15
	// agreement is how close the two best readings must be to count as the link's rate.
	agreement = 0.96
	// mostReadings are taken of a level whose readings disagree.
	mostReadings = 7
	// nearlyAll of a ceiling means that the ceiling, not the link, set the rate.
	nearlyAll = 0.88
)

// plateau is the rate at which more streams gained nothing.
type plateau struct {
	rate cluster.Mbps
	// streams reached it.
	streams int
	// firm says that two readings agreed, and that no busy processor held them back.
	firm bool
}

// climb doubles the streams from the senders to the receivers until the rate levels off.
func (p *pass) climb(from, to []*vertex, streams int, expected cluster.Mbps) (top plateau) {
	limit := max(maxStreams, len(from)*p.streams)
	var level []cluster.Mbps
	for tries := 0; tries < mostReadings; tries++ {
		reading := p.send(cmp.Or(top.rate, expected), p.spread(from, to, streams))[0]
		if reading.Rate > stillRising*top.rate && streams < limit {
			top, level, tries = plateau{rate: reading.Rate, streams: streams}, nil, 0
			streams = min(2*streams, limit)
		}
		top.rate, top.streams = max(top.rate, reading.Rate), cmp.Or(top.streams, streams)
		if top.rate == 0 {
			break
		}
		// A starved reading may still confirm a better one.
		if !reading.Starved || (len(level) > 0 && reading.Rate > agreement*top.rate) {
			level = append(level, reading.Rate)
		}
		if rate, agreed := consensus(level); agreed && (rate > agreement*top.rate || len(level) > 2) {
			return plateau{rate: rate, streams: top.streams, firm: true}
		}
	}
	// Most of the noise is downwards, so the best reading stands.
	return top
}

// consensus returns the best reading if another agrees with it. A stall reads low, and
// senders that fell out of step read high, so three that agree overrule a lone better one.
func consensus(readings []cluster.Mbps) (cluster.Mbps, bool) {
	sorted := slices.Sorted(slices.Values(readings))
	slices.Reverse(sorted)
	for overruled := range sorted {
		if last := 1 + 2*overruled; last < len(sorted) && sorted[last] > agreement*sorted[overruled] {
			return sorted[overruled], true
		}
	}
	return 0, false
}

// calibrate finds whether one stream fills the path between two hosts. Clouds cap single flows.
func (p *pass) calibrate(a, b *vertex) cluster.Mbps {
	from, to := []*vertex{a}, []*vertex{b}
	top := p.climb(from, to, 1, a.link.Bandwidth)
	if top.streams <= 1 {
		return top.rate
	}
	// One stream takes longest to reach its rate, so it gets a round of the usual length.
	var single cluster.Mbps
	for range 2 {
		single = max(single, p.send(0, p.spread(from, to, 1))[0].Rate)
	}
	if single > 0 && single < fellBelow*top.rate {
		p.limitFlows(single, top.rate)
	}
	return top.rate
}

// fill measures v's uplink against peers outside it, and returns the slower direction.
func (p *pass) fill(v *vertex, peers []*vertex) (link cluster.Link, firm bool) {
	inside, outside := p.senders(v), p.senders(peers...)
	// Two peers at least, so that one slow peer is not taken for the link.
	top := p.climb(inside, outside, max(p.streamsToFill(v), min(2, len(outside))), v.link.Bandwidth)
	if top.rate == 0 {
		return v.link, false
	}
	if back := p.send(top.rate, p.spread(outside, inside, top.streams))[0]; back.Rate < fellBelow*top.rate {
		if down := p.climb(outside, inside, top.streams, top.rate); down.rate > 0 && down.rate < fellBelow*top.rate {
			top = down
		}
	}
	link = p.measured(v, top.rate)
	if top.rate >= nearlyAll*p.ceiling(v, peers) {
		link.Origin = cluster.LowerBound
	}
	return link, top.firm
}

// ceiling is the most that a test of v's uplink could read, going by the other links on its paths.
func (p *pass) ceiling(v *vertex, peers []*vertex) cluster.Mbps {
	ceiling := cluster.Mbps(math.Inf(1))
	// Against a single peer, the two links cannot be told apart, and both get the reading.
	if len(peers) > 1 && !slices.ContainsFunc(peers, isUnmeasured) {
		ceiling = capacity(peers...)
	}
	if !v.isHost {
		ceiling = min(ceiling, capacity(filter(v.children, p.canTest)...))
	}
	return ceiling
}

func isUnmeasured(v *vertex) bool { return v.link.Bandwidth == 0 }

// measured returns v's link with a new rate. A test gets only its share of a busy link.
func (p *pass) measured(v *vertex, rate cluster.Mbps) cluster.Link {
	link := cluster.Link{Latency: v.link.Latency, Bandwidth: rate, Origin: cluster.Measured, MeasuredAt: p.Prober.Now()}
	if traffic := p.traffic(v); traffic > busyShare*rate {
		link.Origin = cluster.LowerBound
		if v.isHost {
			// Its own traffic gives way to a test, so the sum may say too much: no more than any neighbour has shown.
			shown := max(rate, traffic)
			for _, neighbour := range filter(v.parent.children, isHost) {
				shown = max(shown, neighbour.link.Bandwidth)
			}
			link.Bandwidth = min(rate+traffic, shown)
		}
	}
	if v.isHost && p.singleFlow < fellBelow*rate {
		link.SingleFlow = p.singleFlow
	}
	return link
}

// peersOf returns v's usable siblings, or failing that those of the nearest switch above it that has some.
func (p *pass) peersOf(v *vertex) []*vertex {
	for ; v.parent != nil; v = v.parent {
		if peers := filter(v.siblings(), p.canTest); len(peers) > 0 {
			return peers
		}
	}
	return nil
}
