package coscheduler

import (
	"container/heap"
	"time"
)

// Work is counted in looks at a node, of some ten nanoseconds each, since the scheduler has no clock.
const (
	passWork = 2_000_000
	// fitsWork is for each node, and placeWork for each rank.
	fitsWork  = 4
	placeWork = 10_000
)

// Start tells a job to run.
type Start struct {
	ID JobID
	Allocation
}

// Pass is what Schedule decided.
type Pass struct {
	Starts []Start
	// Again says that the pass stopped early to stay short. Call Schedule again.
	Again bool
}

// Schedule starts the jobs that may start now. Turns may have changed afterwards, even if none did.
func (s *Scheduler) Schedule(now time.Duration) Pass {
	s.advance(now)
	if !s.pass.Again {
		s.recallRefused()
	}
	s.pass, s.work = Pass{}, 0
	s.settle()
	s.startInOrder()
	if s.head != nil && !s.pass.Again && s.config.Queue != FCFS {
		s.backfill()
	}
	return s.pass
}

func (s *Scheduler) recallRefused() {
	for _, e := range s.refused {
		if s.jobs[e.ID] == e {
			s.queue.add(e)
		}
	}
	s.refused = nil
}

// spent ends the pass if it has done its share of work.
func (s *Scheduler) spent() bool {
	s.pass.Again = s.work > passWork
	return s.pass.Again
}

// startInOrder starts jobs from the front, up to the first that could run but has to wait. That is the head.
func (s *Scheduler) startInOrder() {
	for e := s.queue.all.First(forever); e != nil; {
		place := e.place
		if s.couldRun(e) {
			if s.setHead(e); !s.try(e) {
				return
			}
			s.setHead(nil)
		}
		if e = s.queue.all.After(place); e != nil && s.spent() {
			return
		}
	}
	s.setHead(nil)
}

func (s *Scheduler) setHead(e *entry) {
	if e != s.head {
		s.head, s.promise.current, s.promise.made = e, false, false
		s.freed++
	}
}

// backfill starts the jobs behind the head that leave it what it is promised.
func (s *Scheduler) backfill() {
	next := candidates{shortestFirst: s.config.Queue == Default}
	room := s.mostRoom()
	for _, z := range s.queue.sizes {
		if z.cpus <= room {
			next.jobs = append(next.jobs, next.firstOf(z))
		}
	}
	if len(next.jobs) == 0 {
		return
	}
	// The promise is left out of the pass's share, so that every pass gets further than the last.
	work := s.work
	s.renewPromise()
	s.work = work
	for heap.Init(&next); len(next.jobs) > 0 && !s.spent(); {
		e, z := next.jobs[0], next.jobs[0].size
		var follower *entry
		switch {
		case z.cpus > room:
		case e != s.head && s.try(e):
			if room = s.mostRoom(); !z.line.Empty() {
				follower = next.firstOf(z)
			}
		case e != s.head && s.promise.outlastedBy(e) && s.promise.known():
			follower = z.line.First(s.promise.wait)
		}
		next.replaceFirst(follower)
	}
}

// mostRoom is no less than the CPUs that any job could get now.
func (s *Scheduler) mostRoom() int {
	var taken [maxTurns]int
	room := 0
	for _, n := range s.nodes {
		if n.Unavailable {
			continue
		}
		room += max(n.Capacity.CPUs-n.Reserved.CPUs, n.busyCount)
		for _, h := range n.holdings {
			if !h.job.stranded {
				taken[h.job.slot] += h.amount.CPUs
			}
		}
		s.work += len(n.holdings)
	}
	emptiest := taken[0]
	for _, cpus := range taken[:s.config.Slots] {
		emptiest = min(emptiest, cpus)
	}
	return room - emptiest
}

// candidates is a heap with the next job to try of each size.
type candidates struct {
	jobs          []*entry
	shortestFirst bool
}

func (c *candidates) firstOf(z *size) *entry {
	if c.shortestFirst {
		return z.line.First(z.line.Shortest())
	}
	return z.line.First(forever)
}

func (c *candidates) replaceFirst(e *entry) {
	if e == nil {
		heap.Pop(c)
		return
	}
	c.jobs[0] = e
	heap.Fix(c, 0)
}

func (c *candidates) Less(i, j int) bool {
	a, b := c.jobs[i], c.jobs[j]
	if c.shortestFirst && a.length != b.length {
		return a.length < b.length
	}
	return a.place.Compare(b.place) < 0
}

func (c *candidates) Len() int      { return len(c.jobs) }
func (c *candidates) Swap(i, j int) { c.jobs[i], c.jobs[j] = c.jobs[j], c.jobs[i] }
func (c *candidates) Push(e any)    { c.jobs = append(c.jobs, e.(*entry)) }

func (c *candidates) Pop() any {
	last := c.jobs[len(c.jobs)-1]
	c.jobs = c.jobs[:len(c.jobs)-1]
	return last
}
