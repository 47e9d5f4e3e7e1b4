package coscheduler

import (
	"cmp"
	"slices"
	"sort"
)

// movesPerJob is how far the running jobs may be out of order, on average, before a full sort is quicker.
const movesPerJob = 8

// compareDue takes jobs with no limit to end in the order of their starts, so the head never waits for a newcomer.
func compareDue(a, b *entry) int {
	if a.left != b.left {
		return cmp.Compare(a.left, b.left)
	}
	return cmp.Compare(a.place.Serial, b.place.Serial)
}

// numberRunning puts the running jobs in the order in which they are due to end.
// Few have passed each other since the last time, so it sorts by insertion.
func (s *Scheduler) numberRunning() {
	if s.numbered {
		return
	}
	running, moves := s.running, 0
	for next := 0; next < len(running); next++ {
		e, at := running[next], next
		for ; at > 0 && e.left <= running[at-1].left && compareDue(e, running[at-1]) < 0; at-- {
			running[at] = running[at-1]
			running[at].due = at
		}
		if e.due = at; at == next {
			continue
		}
		running[at] = e
		if moves += next - at; moves > movesPerJob*len(running) {
			slices.SortFunc(running, compareDue)
			next, moves = -1, 0
		}
	}
	s.numbered = true
	s.work += len(running)
}

// fewest is sort.Search for an answer that is likely to be small, where small trials cost less.
func fewest(most int, enough func(int) bool) int {
	from, to := 0, 1
	for to < most && !enough(to) {
		from, to = to+1, 4*to
	}
	return from + sort.Search(min(to, most)-from, func(more int) bool { return enough(from + more) })
}
