package coscheduler

import (
	"container/heap"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/internal/ordered"
)

// backfill starts the jobs behind the head that leave it what it is promised.
func (s *Scheduler) backfill() {
	// Finding the candidates is left out of the pass's share, so that every pass gets further than the last.
	work := s.work
	next := s.candidates()
	s.work = work
	for heap.Init(&next); len(next) > 0 && !s.spent(); s.work += tryWork {
		e, z := next[0].job, next[0].job.size
		var follower *entry
		switch {
		case e == s.head:
		case s.try(e):
			if !z.line.Empty() {
				follower = s.firstOf(z)
			}
		case s.promise.known() && s.promise.outlastedBy(e.length):
			follower = z.line.First(s.promise.wait)
		}
		if follower == nil {
			z.stuck = s.freed
			heap.Pop(&next)
		} else {
			next[0] = s.candidate(follower)
			heap.Fix(&next, 0)
		}
	}
}

// candidates returns the first job to try of each size for which there may be CPUs. If there is any, the promise is current.
func (s *Scheduler) candidates() (next candidates) {
	type room struct {
		terms terms
		cpus  int
	}
	var rooms []room
	roomOn := func(t terms) int {
		at := slices.IndexFunc(rooms, func(r room) bool { return r.terms == t })
		if at < 0 {
			at, rooms = len(rooms), append(rooms, room{terms: t})
			for _, o := range s.offers(t) {
				rooms[at].cpus = max(rooms[at].cpus, s.viewOf(o).cpus)
			}
		}
		return rooms[at].cpus
	}
	for _, z := range s.queue.sizes {
		if z.stuck == s.freed {
			continue
		}
		t := s.termsOf(z.kind.sharing, z.line.Shortest())
		if z.cpus > roomOn(t) {
			continue
		}
		s.renewPromise()
		if t.outlasts = s.promise.outlastedBy(z.line.Shortest()); z.cpus <= roomOn(t) {
			next = append(next, s.candidate(s.firstOf(z)))
		}
	}
	return next
}

func (s *Scheduler) firstOf(z *size) *entry {
	if s.config.Queue == Default {
		return z.line.First(z.line.Shortest())
	}
	return z.line.First(forever)
}

// candidate has a job's keys beside it, so that sorting does not look into the jobs.
type candidate struct {
	length time.Duration
	place  ordered.Key
	job    *entry
}

func (s *Scheduler) candidate(e *entry) candidate {
	c := candidate{place: e.place, job: e}
	if s.config.Queue == Default {
		c.length = e.length
	}
	return c
}

// candidates is a heap.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)   { *c = append(*c, x.(candidate)) }

func (c candidates) Less(i, j int) bool {
	if c[i].length != c[j].length {
		return c[i].length < c[j].length
	}
	return c[i].place.Compare(c[j].place) < 0
}

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1].job
	*c = (*c)[:len(*c)-1]
	return last
}
