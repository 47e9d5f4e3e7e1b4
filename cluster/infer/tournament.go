package infer

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// minRounds makes it unlikely that chance left every uplink unloaded.
	minRounds = 6
	maxRounds = 60
	// patience is how many rounds may pass with no new grouping.
	patience = 10
	// lookAhead bounds the search for an informative opponent.
	lookAhead = 64
	// A small group has few bouts, and one stalled round could hold them all, so its units need more than a round's.
	smallGroup    = 3
	boutsPerRound = 2
	// firmSupport is the net vote that ties a unit to its group: two fast flows, or nearly.
	firmSupport = 1.5
)

// bout is one flow between two units, with the rate that it got.
type bout struct {
	a, b int
	rate cluster.Mbps
}

// tournament finds which of the fastest units sit together. In each round every
// unit sends to one and receives from another, so flows that leave a group
// crowd its uplink and run slowly, even if it is as fast as one unit, while
// flows inside a group keep their full rate. Slower units end up alone.
//
// It returns the groups, and the units that fit theirs poorly. A host's link gets the best rate that it reached.
func (p *pass) tournament(units []*vertex) (groups [][]*vertex, doubtful []*vertex) {
	var bouts []bout
	var top cluster.Mbps
	standing := tally(len(units), nil)
	for _, unit := range units {
		top = max(top, unit.link.Bandwidth)
	}
	fewest, stalled := len(units), 0
	for round := 0; round < maxRounds && stalled < patience; round++ {
		drawn, informative := standing.draw(p, slices.ContainsFunc(units, p.isWorking))
		if round >= minRounds && !informative {
			break
		}
		bundles := make([][]Flow, len(drawn))
		for i, next := range drawn {
			bundles[i] = p.between(units[next.a], units[next.b])
		}
		for i, reading := range p.send(top, bundles...) {
			// A slow flow says nothing of the network if a busy host held it back.
			if drawn[i].rate = reading.Rate; reading.Rate > 0 && (!reading.Starved || reading.Rate > undecided*top) {
				bouts, top = append(bouts, drawn[i]), max(top, reading.Rate)
				for _, host := range filter([]*vertex{units[drawn[i].a], units[drawn[i].b]}, isHost) {
					host.link.Bandwidth = max(host.link.Bandwidth, reading.Rate)
				}
			}
		}
		standing = tally(len(units), bouts)
		if stalled++; len(standing.size) < fewest {
			fewest, stalled = len(standing.size), 0
		}
	}
	// The last draw counted bouts that were never run.
	number, standing := numbering(units), tally(len(units), bouts)
	return groupBy(units, func(unit *vertex) int { return standing.group[number[unit]] }),
		filter(units, func(unit *vertex) bool { return standing.doubts(number[unit]) })
}

// standings are the groups that the bouts so far suggest, and the evidence for them.
type standings struct {
	group []int
	size  map[int]int
	// met counts the bouts between a unit and a group; support is a unit's net vote with its own.
	met     map[[2]int]int
	support []float64
}

func tally(units int, bouts []bout) *standings {
	votes := toVotes(bouts)
	s := &standings{group: groupByVotes(units, votes), size: map[int]int{}, met: map[[2]int]int{}, support: make([]float64, units)}
	for _, group := range s.group {
		s.size[group]++
	}
	for _, v := range votes {
		s.count(v)
	}
	return s
}

func (s *standings) count(v vote) {
	s.met[[2]int{v.a, s.group[v.b]}]++
	s.met[[2]int{v.b, s.group[v.a]}]++
	if s.group[v.a] == s.group[v.b] {
		s.support[v.a] += v.weight
		s.support[v.b] += v.weight
	}
}

// doubts reports whether many of a unit's bouts within its group were slow.
func (s *standings) doubts(unit int) bool {
	return s.support[unit] < undecided*float64(s.met[[2]int{unit, s.group[unit]}])
}

// wants reports whether a bout with b would tell something of a. On busy hosts one bout tells less.
func (s *standings) wants(a, b int, noisy bool) bool {
	if s.group[a] == s.group[b] {
		return s.support[a] < firmSupport
	}
	if s.size[s.group[a]] <= smallGroup || noisy {
		return s.met[[2]int{a, s.group[b]}] <= boutsPerRound
	}
	return s.met[[2]int{a, s.group[b]}] == 0
}

// draw gives every unit a receiver, informative ones first. The rest are there to load the uplinks.
func (s *standings) draw(p *pass, noisy bool) (bouts []bout, informative bool) {
	senders, free := p.random.Perm(len(s.group)), p.random.Perm(len(s.group))
	pair := func(suits func(a, b int) bool) {
		senders = slices.DeleteFunc(senders, func(a int) bool {
			at := slices.IndexFunc(free[:min(len(free), lookAhead)], func(b int) bool { return a != b && suits(a, b) })
			if at >= 0 {
				bouts = append(bouts, bout{a: a, b: free[at]})
				s.count(vote{a, free[at], 1})
				free = slices.Delete(free, at, at+1)
			}
			return at >= 0
		})
	}
	pair(func(a, b int) bool { return s.wants(a, b, noisy) || s.wants(b, a, noisy) })
	informative = len(bouts) > 0
	pair(func(int, int) bool { return true })
	return bouts, informative
}
