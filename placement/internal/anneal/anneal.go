package anneal

import (
	"math"
	"slices"
)

const (
	// Work is counted in about a nanosecond of one core.
	proposalWork = 20
	totalArcWork = 2
	timeArcWork  = 5
	timeMoveWork = 50
	// An epoch, in which the temperature stands still, is at least this much work.
	leastEpochWork = 50_000
	// epochWorkPerItem keeps the upkeep between epochs, a pass over ranks and links, small.
	epochWorkPerItem = 200
	// calibrationMoves are tried to learn the size of a typical step uphill.
	calibrationMoves = 200
)

var coolTo = 0.05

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
	// arcWork and moveWork are the cost of trying a move.
	arcWork, moveWork int64
	best              []int32
	bestScore         score
}

func (a *Arena) newSearch(run Run) *search {
	l := a.newLayout(run.Start)
	s := &search{proposer: proposer{Arena: a, layout: l}, best: slices.Clone(l.host), arcWork: totalArcWork}
	s.source.Seed(run.Seed, run.Stream)
	s.setOdds()
	s.focus = make([]int32, a.ranks+int32(float64(a.ranks)*focusShare/(1-focusShare)))
	for i := range s.focus {
		s.focus[i] = int32(i) % a.ranks
	}
	if a.byTotal {
		s.scorer, s.focus = newTotalScorer(a, l), s.focus[:a.ranks]
	} else {
		s.scorer, s.arcWork, s.moveWork = newTimeScorer(a, l), timeArcWork, timeMoveWork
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
	items := len(a.parent) + int(a.ranks)
	if !a.byTotal && !a.isTree {
		items += len(a.routes) / 8
	}
	epochWork := max(leastEpochWork, int64(items)*epochWorkPerItem)
	// Reading the true cost is a pass over every item, so on a large job it is done rarely.
	checkEvery, unchecked := items/64, 0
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

// next proposes moves, and counts the work of trying them. It reports whether there are any.
func (s *search) next() bool {
	s.propose()
	s.work += proposalWork
	for _, m := range s.moves {
		s.work += s.moveWork + s.arcWork*int64(s.start[m.rank+1]-s.start[m.rank])
	}
	return len(s.moves) > 0
}

// step tries one proposal, and reports whether it was kept.
func (s *search) step(temperature float64) bool {
	if !s.next() {
		return false
	}
	limit := temperature * s.allowance()
	if s.scorer.try(s.moves, limit) <= limit {
		s.scorer.keep()
		s.layout.keep(s.moves)
		return true
	}
	s.undo(s.moves)
	return false
}

func (s *search) check() {
	if now := s.scorer.score(); now.below(s.bestScore) {
		s.bestScore = now
		copy(s.best, s.host)
	}
}

var stepQuantile = 0.3

// typicalStep samples how much proposals raise the energy.
func (s *search) typicalStep() float64 {
	var rises []float64
	for range calibrationMoves * 4 {
		if len(rises) < calibrationMoves && s.next() {
			if rise := s.scorer.try(s.moves, math.Inf(1)); rise > 0 && !math.IsInf(rise, 1) {
				rises = append(rises, rise)
			}
			s.undo(s.moves)
		}
	}
	if len(rises) == 0 {
		return 0
	}
	slices.Sort(rises)
	return rises[int(float64(len(rises))*stepQuantile)]
}
