package infer

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
)

// A round lasts usualRound, less on fast links to save bytes, and more on
// slow or long ones, where that would be too few packets or round trips.
const (
	usualRound     = 50 * time.Millisecond
	shortestRound  = 15 * time.Millisecond
	longestRound   = 2 * time.Second
	slowLinkRound  = 400 * time.Millisecond
	enoughMegabits = 256
	leastMegabits  = 4.5
	roundTripsLong = 25
)

const (
	// maxFailures is how many flows may fail on a node before the pass leaves it alone.
	maxFailures = 4
	// slack is how far out of step the senders may be at no cost, since each runs on a little.
	slack = 0.06
	// headroom is how much more than a link's believed capacity a test offers, so that a rise shows.
	headroom = 1.5
)

// pass is one run of Discover or Watch, at work on its own copy of the map.
type pass struct {
	*Map
	Options
	ctx     context.Context
	random  *rand.Rand
	changes []Change

	// model numbers the nodes as Nodes lists them.
	model  *latency.Model
	number map[string]int
	// asPairs says that no tree fits the latencies; hasSteps, that they show one.
	asPairs, hasSteps bool

	// usable nodes may take part in bandwidth tests.
	usable     map[string]bool
	failures   map[string]int
	activity   map[string]Activity
	observedAt time.Time
	// streams is how many TCP streams fill a host's link; singleFlow is the rate of one, if that takes several.
	streams    int
	singleFlow cluster.Mbps
	routine    bool
	overBudget bool
	// crowded says that many hosts have traffic of their own.
	crowded bool
	// starved counts the rounds in which a busy host held a flow back.
	rounds, starved int
	// patrolled is the longest routine test of the pass.
	patrolled time.Duration
}

func newPass(ctx context.Context, m *Map, options Options) *pass {
	options.Nodes = slices.SortedFunc(slices.Values(options.Nodes), cluster.CompareNames)
	p := &pass{Map: m.clone(), Options: options, ctx: ctx, number: numbering(options.Nodes), streams: 1,
		usable: map[string]bool{}, failures: map[string]int{}, activity: map[string]Activity{}}
	p.passes++
	p.random = rand.New(rand.NewPCG(p.passes, uint64(len(options.Nodes))))
	for _, name := range options.Nodes {
		p.usable[name] = !options.LatencyOnly
		if host := p.hosts[name]; host != nil && host.link.SingleFlow > 0 {
			p.limitFlows(host.link.SingleFlow, host.link.Bandwidth)
		}
	}
	return p
}

func (p *pass) limitFlows(single, all cluster.Mbps) {
	p.singleFlow = single
	p.streams = min(maxStreams, max(p.streams, int(math.Ceil(float64(all/single)))))
}

func (p *pass) step(name string) {
	if p.Progress != nil {
		p.Progress(name)
	}
}

func shuffled[T any](p *pass, items []T) []T {
	mixed := slices.Clone(items)
	p.random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	return mixed
}

func (p *pass) canTest(v *vertex) bool {
	return (v.isHost && p.usable[v.name]) || slices.ContainsFunc(v.children, p.canTest)
}

// senders lists the usable hosts under the vertices so that any first few
// spread over as many links as they can, the fastest links first.
func (p *pass) senders(vertices ...*vertex) []*vertex {
	vertices = shuffled(p, vertices)
	slices.SortStableFunc(vertices, func(a, b *vertex) int { return cmp.Compare(speedClass(b), speedClass(a)) })
	var lists [][]*vertex
	for _, v := range vertices {
		if !v.isHost {
			lists = append(lists, p.senders(v.children...))
		} else if p.usable[v.name] {
			lists = append(lists, []*vertex{v})
		}
	}
	return interleave(lists)
}

// speedClass is coarse, so that equal links take turns despite noise.
func speedClass(v *vertex) int { return int(math.Log2(1 + float64(v.link.Bandwidth))) }

// spread deals a number of streams over the senders and the receivers.
func (p *pass) spread(from, to []*vertex, streams int) []Flow {
	if len(from) == 0 || len(to) == 0 {
		return nil
	}
	count := map[cluster.Ends]int{}
	for i := range streams {
		count[cluster.Ends{From: from[i%len(from)].name, To: to[i%len(to)].name}]++
	}
	var flows []Flow
	for _, ends := range slices.SortedFunc(maps.Keys(count), comparePairs) {
		flows = append(flows, Flow{Ends: ends, Streams: count[ends], Latency: p.latencyBetween(ends)})
	}
	return flows
}

// streamsToFill returns how many streams from v's hosts offer more than its uplink is believed to take.
func (p *pass) streamsToFill(v *vertex) int {
	if v.isHost {
		return p.streams
	}
	hosts := p.senders(v)
	var offered cluster.Mbps
	for i, host := range hosts {
		if offered += host.link.Bandwidth; offered >= headroom*v.link.Bandwidth {
			return (i + 1) * p.streams
		}
	}
	return len(hosts) * p.streams
}

// between returns flows from a to b that fill the slower one's uplink.
func (p *pass) between(a, b *vertex) []Flow {
	return p.spread(p.senders(a), p.senders(b), max(p.streamsToFill(a), p.streamsToFill(b)))
}

func (p *pass) latencyBetween(ends cluster.Ends) cluster.Microseconds {
	if history := p.pings[pairOf(ends.From, ends.To)]; !history.broken() {
		return history.link().Latency
	}
	if p.model != nil {
		return p.model.Estimate(p.number[ends.From], p.number[ends.To])
	}
	var sum cluster.Microseconds
	from, to := p.hosts[ends.From], p.hosts[ends.To]
	for ; !from.holds(to); from = from.parent {
		sum += from.link.Latency
	}
	for ; to != from; to = to.parent {
		sum += to.link.Latency
	}
	return sum
}

// send runs the bundles of flows in one round, and returns the sum of each.
// expected is about the rate of a bundle, or zero. A bundle with a failed flow has no rate.
func (p *pass) send(expected cluster.Mbps, bundles ...[]Flow) []Reading {
	sums, flows := make([]Reading, len(bundles)), slices.Concat(bundles...)
	if len(flows) == 0 || p.ctx.Err() != nil {
		return sums
	}
	round := Round{Flows: flows, Duration: p.duration(flows, expected), Routine: p.routine}
	readings := p.Prober.Send(p.ctx, round)
	p.observeStarved(flows, readings)
	for i, flow := range flows {
		readings[i].Starved = readings[i].Starved && p.hasBusyCPU(flow.Ends)
		p.overBudget = p.overBudget || readings[i].OverBudget
		p.noteOutcome(flow.Ends, readings[i].Rate > 0)
	}
	if p.rounds++; slices.ContainsFunc(readings, func(reading Reading) bool { return reading.Starved }) {
		p.starved++
	}
	for i, bundle := range bundles {
		sums[i], readings = together(readings[:len(bundle)]), readings[len(bundle):]
	}
	return sums
}

// together adds up flows that should have run at the same time. Senders that fell
// out of step had more of a link each, so then their bytes count over the whole span,
// and the sum is no more evidence of a slow link than a starved one.
func together(readings []Reading) (sum Reading) {
	for i, reading := range readings {
		if reading.Rate == 0 {
			return Reading{}
		}
		if i == 0 {
			sum.Opened, sum.Closed = reading.Opened, reading.Closed
		}
		sum.Opened, sum.Closed = min(sum.Opened, reading.Opened), max(sum.Closed, reading.Closed)
		sum.Starved = sum.Starved || reading.Starved
	}
	for _, reading := range readings {
		share := (1 + slack) * float64(reading.Closed-reading.Opened) / float64(sum.Closed-sum.Opened)
		sum.Rate += reading.Rate * cluster.Mbps(min(1, share))
		sum.Starved = sum.Starved || share < nearlyAll
	}
	return sum
}

// noteOutcome benches a node whose flows keep failing.
func (p *pass) noteOutcome(ends cluster.Ends, succeeded bool) {
	for _, end := range []string{ends.From, ends.To} {
		if p.failures[end]++; succeeded {
			p.failures[end] = 0
		}
		if p.failures[end] >= maxFailures {
			p.usable[end] = false
		}
	}
}

func (p *pass) duration(flows []Flow, expected cluster.Mbps) time.Duration {
	timeFor := func(megabits float64, rate cluster.Mbps) time.Duration {
		return time.Duration(megabits / float64(rate) * float64(time.Second))
	}
	duration := usualRound
	if expected > 0 {
		duration = min(duration, max(shortestRound, timeFor(enoughMegabits, expected)))
		duration = max(duration, min(slowLinkRound, timeFor(leastMegabits, expected)))
	}
	longest := longestRound
	if p.crowded {
		// The round trips are mostly other traffic's queues, and the discovery will be repeated.
		longest = max(duration, 2*usualRound)
	}
	for _, flow := range flows {
		duration = max(duration, time.Duration(2*roundTripsLong*flow.Latency)*time.Microsecond)
	}
	return min(duration, longest)
}
