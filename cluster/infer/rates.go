package infer

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// A round of independent tests holds a few flows, or a share of a large cluster's.
	minBatch        = 8
	batchesPerSweep = 16
)

// duel is a test from one vertex to a sibling, which reads the slower of their uplinks.
type duel struct{ from, to *vertex }

// ringRounds has each vertex send to the next, in rounds where none appears twice.
func ringRounds(rings [][]*vertex) [3][]duel {
	var rounds [3][]duel
	for _, ring := range rings {
		for i := 0; i < len(ring) && len(ring) > 1; i++ {
			round := i % 2
			if i == len(ring)-1 && round == 0 {
				round = 2
			}
			rounds[round] = append(rounds[round], duel{ring[i], ring[(i+1)%len(ring)]})
		}
	}
	return rounds
}

// fight runs duels that share no link, several at a time.
func (p *pass) fight(duels []duel) []Reading {
	var readings []Reading
	for batch := range slices.Chunk(duels, max(minBatch, len(duels)/batchesPerSweep)) {
		bundles, slowest := make([][]Flow, len(batch)), batch[0].expected()
		for i, d := range batch {
			bundles[i], slowest = p.between(d.from, d.to), min(slowest, d.expected())
		}
		readings = append(readings, p.send(slowest, bundles...)...)
	}
	return readings
}

// bestOf repeats the duels that fall short of the fastest, for as long as that helps any of them.
func (p *pass) bestOf(duels []duel) []cluster.Mbps {
	best, place := make([]cluster.Mbps, len(duels)), numbering(duels)
	for improved := true; improved && len(duels) > 0; {
		improved = false
		for i, reading := range p.fight(duels) {
			rate := &best[place[duels[i]]]
			improved, *rate = improved || reading.Rate*agreement > *rate, max(*rate, reading.Rate)
		}
		enough := agreement * slices.Max(best)
		duels = filter(duels, func(d duel) bool { return best[place[d]] < enough })
	}
	return best
}

func (d duel) expected() cluster.Mbps { return min(d.from.link.Bandwidth, d.to.link.Bandwidth) }

// rateHosts measures the links of the hosts. Most are settled side by side,
// against neighbours in their rack; only those that fall short get tests of their own.
func (p *pass) rateHosts(hosts []*vertex) {
	hosts = filter(hosts, p.canTest)
	rings := groupBy(hosts, func(host *vertex) *vertex { return host.parent })
	rounds, slowest := ringRounds(rings), map[*vertex]cluster.Mbps{}
	if len(rounds[0]) > 0 {
		p.calibrate(rounds[0][0].from, rounds[0][0].to)
	}
	for _, duels := range rounds {
		for i, rate := range p.bestOf(duels) {
			for _, host := range []*vertex{duels[i].from, duels[i].to} {
				if least, seen := slowest[host]; !seen || rate < least {
					slowest[host] = rate
				}
				host.link.Bandwidth = max(host.link.Bandwidth, rate)
			}
		}
	}
	slices.SortStableFunc(hosts, func(a, b *vertex) int { return cmp.Compare(slowest[b], slowest[a]) })
	var confirmed cluster.Mbps
	for _, host := range hosts {
		// A host that has ever done better was only held back by its neighbours.
		if slowest[host] >= agreement*confirmed && host.link.Bandwidth < stillRising*confirmed {
			host.link = p.measured(host, slowest[host])
			continue
		}
		host.link, _ = p.fill(host, p.peersOf(host))
		if slowest[host] > host.link.Bandwidth {
			host.link = p.measured(host, slowest[host])
		}
		if host.link.Bandwidth*agreement <= slowest[host] {
			confirmed = host.link.Bandwidth
		}
	}
}

// rateSwitches measures the uplinks of the switches, one at a time.
func (p *pass) rateSwitches(switches []*vertex) {
	for _, sw := range switches {
		sw.link, _ = p.fill(sw, p.peersOf(sw))
	}
	// Only now is it known what each one's peers could take.
	for _, sw := range switches {
		if !isUnmeasured(sw) && sw.link.Bandwidth >= nearlyAll*p.ceiling(sw, p.peersOf(sw)) {
			sw.link.Origin = cluster.LowerBound
		}
	}
}

// groupBy keeps the order in which the groups and their items first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	place := map[K]int{}
	for _, item := range items {
		i, seen := place[key(item)]
		if !seen {
			i, place[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
