package infer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
)

const (
	pingsRemembered = 3
	// Positions improve with every pair, and get pairsPerNode. A tree asks for no more than
	// it needs, which is many where a node has hundreds of racks to try.
	pairsPerNode     = 16
	treePairsPerNode = 256
	// smallWave is a number of pairs so cheap to measure that it is done twice, against noise.
	smallWave = 1000
	// farApart is the latency below which distance matters less than shared uplinks, whatever the model says.
	farApart cluster.Microseconds = 100
	// smallestStep is the least latency of a switch that TCP can tell from the hosts' own quirks.
	smallestStep cluster.Microseconds = 4
	// brokenFanOut is how many more peers a node is tried against once one of its pairs fails.
	brokenFanOut = 64
)

// ping is the recent history of one pair's latency.
type ping struct {
	readings []cluster.Microseconds
	at       time.Time
}

// with adds a reading. Unreachable wipes the history.
func (p ping) with(reading cluster.Microseconds, at time.Time) ping {
	if reading == Unreachable {
		return ping{at: at}
	}
	kept := p.readings[max(0, len(p.readings)-pingsRemembered+1):]
	return ping{readings: append(slices.Clone(kept), reading), at: at}
}

func (p ping) broken() bool { return len(p.readings) == 0 }

// link has the least reading: a busy host or link only ever adds.
func (p ping) link() cluster.Link {
	if p.broken() {
		return cluster.Link{Latency: Unreachable, MeasuredAt: p.at}
	}
	return cluster.Link{Latency: slices.Min(p.readings), MeasuredAt: p.at}
}

func pairOf(a, b string) cluster.Ends { return cluster.Ends{From: min(a, b), To: max(a, b)} }

func sortedPairs[V any](pairs map[cluster.Ends]V) []cluster.Ends {
	return slices.SortedFunc(maps.Keys(pairs), comparePairs)
}

func comparePairs(a, b cluster.Ends) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
}

func (m *Map) brokenPairs() []cluster.Ends {
	var broken []cluster.Ends
	for ends, history := range m.pings {
		if history.broken() {
			broken = append(broken, ends)
		}
	}
	slices.SortFunc(broken, comparePairs)
	return broken
}

// samplesAmong numbers the pings by the nodes' places in the list.
func (m *Map) samplesAmong(nodes []string) (samples []latency.Sample, broken [][2]int) {
	number := numbering(nodes)
	for _, ends := range sortedPairs(m.pings) {
		a, hasFrom := number[ends.From]
		b, hasTo := number[ends.To]
		switch history := m.pings[ends]; {
		case !hasFrom || !hasTo:
		case history.broken():
			broken = append(broken, [2]int{a, b})
		default:
			samples = append(samples, latency.Sample{A: a, B: b, Latency: history.link().Latency})
		}
	}
	return samples, broken
}

func numbering[T comparable](items []T) map[T]int {
	number := make(map[T]int, len(items))
	for i, item := range items {
		number[item] = i
	}
	return number
}

// ping measures the pairs, and returns those that gave no answer.
func (p *pass) ping(pairs []cluster.Ends) (silent []cluster.Ends) {
	if len(pairs) == 0 || p.ctx.Err() != nil {
		return nil
	}
	readings, now := p.Prober.Ping(p.ctx, pairs), p.Prober.Now()
	for i, ends := range pairs {
		if readings[i] < 0 {
			silent = append(silent, ends)
		} else {
			key := pairOf(ends.From, ends.To)
			p.pings[key] = p.pings[key].with(readings[i], now)
		}
	}
	return silent
}

// pingFirmly gives silent pairs a second try before it calls them unreachable. It returns those newly broken.
func (p *pass) pingFirmly(pairs []cluster.Ends) (broke []cluster.Ends) {
	silent := p.ping(pairs)
	if len(silent) == 0 {
		return nil
	}
	for i, reading := range p.Prober.Ping(p.ctx, silent) {
		key := pairOf(silent[i].From, silent[i].To)
		history, known := p.pings[key]
		if reading == Unreachable && (!known || !history.broken()) {
			broke = append(broke, key)
		}
		if reading != Untested {
			p.pings[key] = history.with(reading, p.Prober.Now())
		}
	}
	return broke
}

// traceBreaks tries the ends of newly broken pairs against more peers, to see how far the fault goes.
func (p *pass) traceBreaks(broke []cluster.Ends) {
	more := map[cluster.Ends]bool{}
	for _, ends := range broke {
		p.changes = append(p.changes, Change{Kind: PairUnreachable, Subject: ends.From, Other: ends.To})
	}
	for _, ends := range broke[:min(len(broke), brokenFanOut)] {
		for _, peer := range shuffled(p, p.Nodes)[:min(len(p.Nodes), brokenFanOut)] {
			for _, end := range []string{ends.From, ends.To} {
				if history, known := p.pings[pairOf(end, peer)]; end != peer && (!known || !history.broken()) {
					more[pairOf(end, peer)] = true
				}
			}
		}
	}
	p.pingFirmly(sortedPairs(more))
}

// fitLatency measures chosen pairs, wave by wave, until the shape is settled.
func (p *pass) fitLatency() {
	p.step("measuring round trips")
	var untested [][2]int
	var broke []cluster.Ends
	for {
		samples, broken := p.samplesAmong(p.Nodes)
		p.model = latency.Fit(len(p.Nodes), samples)
		budget := treePairsPerNode
		if p.model.Shape == latency.Pairs {
			budget = pairsPerNode
		}
		chosen := latency.Choose(p.model, append(broken, untested...), budget, p.random.Uint64())
		if len(chosen) == 0 || p.ctx.Err() != nil {
			p.asPairs = p.model.Shape == latency.Pairs && medianLatency(samples) > farApart
			p.hasSteps = p.model.Shape == latency.Tree && slices.Max(p.model.Uplink[len(p.Nodes):]) >= smallestStep
			p.traceBreaks(broke)
			return
		}
		pairs := make([]cluster.Ends, len(chosen))
		for i, pair := range chosen {
			// Either end may send, so take turns.
			pairs[i] = cluster.Ends{From: p.Nodes[pair[i%2]], To: p.Nodes[pair[1-i%2]]}
		}
		broke = append(broke, p.pingFirmly(pairs)...)
		answered := filter(pairs, func(ends cluster.Ends) bool { return !p.pings[pairOf(ends.From, ends.To)].broken() })
		if len(pairs) <= smallWave {
			p.ping(answered)
		}
		for i, ends := range pairs {
			if _, known := p.pings[pairOf(ends.From, ends.To)]; !known {
				untested = append(untested, chosen[i])
			}
		}
	}
}

func medianLatency(samples []latency.Sample) cluster.Microseconds {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b latency.Sample) int { return cmp.Compare(a.Latency, b.Latency) })
	return sorted[len(sorted)/2].Latency
}

// spreadLatency gives each link of the tree its share of the measured latencies.
func (m *Map) spreadLatency() {
	names := m.hostNames()
	var vertices []*vertex
	for _, name := range names {
		vertices = append(vertices, m.hosts[name])
	}
	vertices = append(vertices, m.root.switches()...)
	number, parents := numbering(vertices), make([]int, len(vertices))
	number[nil] = cluster.NoParent
	for i, v := range vertices {
		parents[i] = number[v.parent]
	}
	samples, _ := m.samplesAmong(names)
	for i, uplink := range latency.FitUplinks(len(names), parents, samples) {
		vertices[i].link.Latency = uplink
	}
}

// benchIsolated keeps out of bandwidth tests just enough nodes that no flow meets a broken pair.
func (p *pass) benchIsolated() {
	testable := func(ends cluster.Ends) bool { return p.usable[ends.From] && p.usable[ends.To] }
	for broken := filter(p.brokenPairs(), testable); len(broken) > 0; broken = filter(broken, testable) {
		count, worst := map[string]int{}, ""
		for _, ends := range broken {
			for _, end := range []string{ends.From, ends.To} {
				if count[end]++; count[end] > count[worst] {
					worst = end
				}
			}
		}
		p.usable[worst] = false
	}
}
