package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// ratedPeers is how many peers of each node get a bandwidth test where no tree fits, from the nearest to the farthest.
const ratedPeers = 4

// ratePairs adopts the latency model's positions, and tests a few pairs of each of the nodes.
func (p *pass) ratePairs(nodes []string) {
	p.adoptPositions()
	p.step("measuring links")
	peers, wanted := map[string][]cluster.Ends{}, map[cluster.Ends]bool{}
	for _, ends := range p.testablePairs(sortedPairs(p.pings)) {
		peers[ends.From], peers[ends.To] = append(peers[ends.From], ends), append(peers[ends.To], ends)
	}
	for _, name := range nodes {
		pairs := peers[name]
		slices.SortStableFunc(pairs, func(a, b cluster.Ends) int { return cmp.Compare(p.latencyBetween(a), p.latencyBetween(b)) })
		for i := 0; i < ratedPeers && len(pairs) > 0; i++ {
			wanted[pairs[i*(len(pairs)-1)/(ratedPeers-1)]] = true
		}
	}
	pending := sortedPairs(wanted)
	if len(pending) > 0 {
		p.calibrate(p.hosts[pending[0].From], p.hosts[pending[0].To])
	}
	for len(pending) > 0 {
		pending = p.rateDisjoint(pending)
	}
}

func (p *pass) adoptPositions() {
	p.positions = map[string]cluster.Position{}
	for i, position := range p.model.Positions {
		p.positions[p.Nodes[i]] = position
	}
}

func (p *pass) testablePairs(pairs []cluster.Ends) []cluster.Ends {
	return filter(pairs, func(ends cluster.Ends) bool {
		return p.usable[ends.From] && p.usable[ends.To] && !p.pings[ends].broken()
	})
}

// rateDisjoint tests as many of the pairs at once as share no node, and returns the rest.
func (p *pass) rateDisjoint(pairs []cluster.Ends) (rest []cluster.Ends) {
	var now []cluster.Ends
	var duels []duel
	engaged := map[string]bool{}
	for _, ends := range pairs {
		if engaged[ends.From] || engaged[ends.To] {
			rest = append(rest, ends)
			continue
		}
		engaged[ends.From], engaged[ends.To] = true, true
		now, duels = append(now, ends), append(duels, duel{p.hosts[ends.From], p.hosts[ends.To]})
	}
	for i, reading := range p.fight(duels) {
		ends, was := now[i], p.pairRates[now[i]].Bandwidth
		if was > 0 && reading.Rate < fellBelow*was {
			// It may only have shared a link with another test.
			reading = p.fight(duels[i : i+1])[0]
		}
		if reading.Rate > 0 && !reading.Starved {
			p.compare(ends.From, ends.To, was, reading.Rate)
			p.pairRates[ends] = cluster.Link{Bandwidth: reading.Rate, Origin: cluster.Measured, MeasuredAt: p.Prober.Now()}
		}
	}
	return rest
}

// patrolPairs tests again one round of the pairs that were tested longest ago.
func (p *pass) patrolPairs() {
	pairs := p.testablePairs(sortedPairs(p.pairRates))
	slices.SortStableFunc(pairs, func(a, b cluster.Ends) int { return p.pairRates[a].MeasuredAt.Compare(p.pairRates[b].MeasuredAt) })
	p.rateDisjoint(filter(pairs, func(ends cluster.Ends) bool {
		return max(p.activity[ends.From].Traffic, p.activity[ends.To].Traffic) <= max(idleTraffic, busyShare*p.pairRates[ends].Bandwidth)
	}))
}

func (m *Map) positionOf(node string) *cluster.Position {
	if position, known := m.positions[node]; known {
		return &position
	}
	return nil
}

// describePairs gives the nodes their positions and lists the measured pairs as exceptions.
func (m *Map) describePairs(c *cluster.Cluster, pairs []cluster.Ends, now time.Time) {
	for i, node := range c.Nodes {
		c.Nodes[i].Position = m.positionOf(node.Name)
	}
	var tested []cluster.Link
	for ends, link := range m.pairRates {
		link.Latency = m.pings[ends].link().Latency
		tested = append(tested, link)
	}
	guess := cluster.NewBandwidthGuess(tested)
	for _, ends := range pairs {
		if m.pings[ends].broken() {
			continue
		}
		pinged := m.pings[ends].link()
		link, rated := m.pairRates[ends]
		if !rated {
			link = guess.At(pinged.Latency)
			link.MeasuredAt = pinged.MeasuredAt
		}
		link.Latency = pinged.Latency
		c.Links = append(c.Links, cluster.Pair{Ends: ends, Link: aged(link, now)})
	}
}
