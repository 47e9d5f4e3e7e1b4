package coscheduler

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"
)

// cohort has the running jobs that miss equally many turns. They use up their limits at one pace,
// so one clock serves them all and their order never changes. No event has to look at every job.
type cohort struct {
	missed  int
	limited bool
	ran     time.Duration
	// jobs ends with the one that is due first. So many from there are listed in Scheduler.due.
	jobs   []*entry
	listed int
}

// unlisted is the place of a job that is not in Scheduler.due.
const unlisted = math.MaxInt

// left is how much longer a running job may run. It is negative once the job is overdue.
func (e *entry) left() time.Duration { return e.runsOut - e.cohort.ran }

// compareDue takes jobs with no limit to end in the order of their starts, so the head never waits for a newcomer.
func compareDue(a, b *entry) int {
	if a, b := a.left(), b.left(); a != b {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(a.place.Serial, b.place.Serial)
}

func (c *cohort) find(e *entry) int {
	return sort.Search(len(c.jobs), func(i int) bool { return compareDue(c.jobs[i], e) <= 0 })
}

func (s *Scheduler) joinCohort(e *entry, missed int, left time.Duration) {
	s.forgetDue()
	limited := e.length != forever
	at := slices.IndexFunc(s.cohorts, func(c *cohort) bool { return c.missed == missed && c.limited == limited })
	if at < 0 {
		at, s.cohorts = len(s.cohorts), append(s.cohorts, &cohort{missed: missed, limited: limited})
	}
	c := s.cohorts[at]
	e.cohort, e.runsOut = c, left+c.ran
	c.jobs = slices.Insert(c.jobs, c.find(e), e)
	s.runningJobs++
}

func (s *Scheduler) leaveCohort(e *entry) {
	s.forgetDue()
	at := e.cohort.find(e)
	e.cohort.jobs = slices.Delete(e.cohort.jobs, at, at+1)
	s.runningJobs--
}

// advance credits the running jobs with their turns up to now.
func (s *Scheduler) advance(now time.Duration) {
	if now <= s.now {
		return
	}
	s.deal()
	for _, c := range s.cohorts {
		switch {
		case !c.limited || len(c.jobs) == 0:
		case c.missed == 0: // kept exact, since backfilling compares ends for equality
			c.ran += now - s.now
		default:
			c.ran += time.Duration(s.paceOf(c) * float64(now-s.now))
		}
	}
	s.now, s.promise.current = now, false
	s.forgetDue()
}

// paceOf is the part of the time in which a cohort's jobs run.
func (s *Scheduler) paceOf(c *cohort) float64 {
	return float64(s.rotation()-c.missed) / float64(s.rotation())
}

// expectedEnd is when a job reaches its limit at its present pace.
func (s *Scheduler) expectedEnd(e *entry) time.Duration {
	const distant = forever / 2
	if !e.cohort.limited {
		return distant + time.Duration(e.place.Serial)
	}
	return time.Duration(min(float64(s.now)+float64(max(e.left(), 0))/s.paceOf(e.cohort), float64(distant)))
}

func (s *Scheduler) running() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, c := range s.cohorts {
			for _, e := range c.jobs {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// firstDue returns so many of the running jobs, in the order in which they are due to end.
func (s *Scheduler) firstDue(count int) []*entry {
	for len(s.due) < count {
		var next *entry
		for _, c := range s.cohorts {
			if at := len(c.jobs) - 1 - c.listed; at >= 0 && (next == nil || compareDue(c.jobs[at], next) < 0) {
				next = c.jobs[at]
			}
		}
		next.cohort.listed++
		next.due, s.due = len(s.due), append(s.due, next)
	}
	return s.due[:count]
}

func (s *Scheduler) forgetDue() {
	for _, e := range s.due {
		e.due, e.cohort.listed = unlisted, 0
	}
	s.due = s.due[:0]
}

// fewest is sort.Search for an answer that is likely to be small, where small trials cost less.
func fewest(most int, enough func(int) bool) int {
	from, to := 0, 0
	for to < most && !enough(to) {
		from, to = to+1, 4*to+1
	}
	return from + sort.Search(min(to, most)-from, func(more int) bool { return enough(from + more) })
}
