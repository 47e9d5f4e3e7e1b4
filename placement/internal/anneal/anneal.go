package anneal

import (
	"math"
	"slices"
)

const (
	// Work is counted in about a nanosecond of one core.
	proposalWork  = 45
	moveWork      = 15
	totalArcWork  = 2
	timeArcWork   = 9
	timeTrialWork = 150
	// Without a table of routes, each arc costs more.
	treeRouteWork = 12
	pairRouteWork = 600
	// An epoch, in which the temperature stands still, is at least this much work.
	leastEpochWork = 50_000
	// epochWorkPerItem keeps the upkeep between epochs, a pass over ranks and links, small.
	epochWorkPerItem = 200
	// calibrationMoves are tried to learn the size of a typical step uphill.
	calibrationMoves = 200
	// typicalPercentile is where among those steps, smallest first, the typical one lies.
	typicalPercentile = 30
	// coolTo is the last temperature against the first.
	coolTo = 0.03
	// Reading the true cost is a pass over all items, so it waits for a kept move for each checkShare of them.
	checkShare = 64
	// idlePairShare is how many pairs, most of which are idle, count as one item.
	idlePairShare = 8
)

// Pace turns the work done into progress from 0 to 1, at which a search ends.
type Pace func(work int64) float64

// Run is one search.
type Run struct {
	// Start is each rank's node.
	Start []int32
	// Heat is the first temperature, against a typical step uphill.
	Heat         float64
	Seed, Stream uint64
	Pace         Pace
}

type search struct {
	proposer
	scorer scorer
	work   int64
	// trialWork is the cost of trying any moves, and arcWork that of each of their arcs.
	trialWork, arcWork int64
	best               []int32
	bestScore          score
}

func (a *Arena) newSearch(run Run) *search {
	l := a.newLayout(run.Start)
	s := &search{proposer: proposer{Arena: a, layout: l}, best: slices.Clone(l.host), arcWork: totalArcWork}
	s.dice = newDice(run.Seed, run.Stream)
	s.setOdds()
	s.focus = make([]int32, a.ranks+(a.ranks+1)/2)
	for i := range s.focus {
		s.focus[i] = int32(i) % a.ranks
	}
	if a.byTotal {
		s.scorer, s.focus = newTotalScorer(a, l), s.focus[:a.ranks]
	} else {
		s.scorer, s.arcWork, s.trialWork = newTimeScorer(a, l), timeArcWork, timeTrialWork
	}
	if a.routes == nil && a.isTree {
		s.arcWork += treeRouteWork
	} else if a.routes == nil {
		s.arcWork += pairRouteWork
	}
	if a.broken {
		s.scorer = newReachScorer(s.scorer, a, l)
	}
	s.scorer.refocus(0, s.focus)
	s.bestScore = s.scorer.score()
	return s
}

// Anneal returns each rank's node in the best placement that the run passes.
func (a *Arena) Anneal(run Run) []int32 {
	if a.isAssignment() {
		return a.annealAssignment(run)
	}
	s := a.newSearch(run)
	hottest := run.Heat * s.typicalStep()
	items := len(a.uplinks) + int(a.ranks)
	if a.countsPairs() {
		items += len(a.routes) / idlePairShare
	}
	epochWork := max(leastEpochWork, int64(items)*epochWorkPerItem)
	checkEvery, unchecked := items/checkShare, 0
	for progress := run.Pace(s.work); progress < 1; progress = run.Pace(s.work) {
		s.scorer.refocus(progress, s.focus)
		temperature := hottest * fade(coolTo, progress)
		for end := s.work + epochWork; s.work < end; {
			if !s.step(temperature) {
				continue
			}
			if unchecked++; unchecked > checkEvery {
				s.check()
				unchecked = 0
			}
		}
		s.check()
	}
	return a.nodes(s.best)
}

// try proposes moves and tries them, and returns the change in energy, which is
// infinite if there are none.
func (s *search) try() float64 {
	s.propose()
	s.work += proposalWork
	if len(s.moves) == 0 {
		return math.Inf(1)
	}
	s.work += s.trialWork
	for _, m := range s.moves {
		s.work += moveWork + s.arcWork*int64(s.start[m.rank+1]-s.start[m.rank])
	}
	return s.scorer.try(s.moves)
}

// step tries one proposal, and reports whether it was kept.
func (s *search) step(temperature float64) bool {
	if change := s.try(); change > 0 && change > temperature*s.allowance() {
		s.undo(s.moves)
		return false
	}
	s.scorer.keep()
	s.commit(s.moves)
	return true
}

func (s *search) check() {
	if now := s.scorer.score(); now.below(s.bestScore) {
		s.bestScore = now
		copy(s.best, s.host)
	}
}

// typicalStep samples how much proposals raise the energy.
func (s *search) typicalStep() float64 {
	var rises []float64
	for tries := 0; tries < 4*calibrationMoves && len(rises) < calibrationMoves; tries++ {
		if rise := s.try(); rise > 0 && !math.IsInf(rise, 1) {
			rises = append(rises, rise)
		}
		s.undo(s.moves)
	}
	if len(rises) == 0 {
		return 0
	}
	slices.Sort(rises)
	return rises[len(rises)*typicalPercentile/100]
}
