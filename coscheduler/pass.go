package coscheduler

import "time"

// Work is counted in looks at a node, of some ten nanoseconds each, since the scheduler has no clock.
const (
	passWork = 2_000_000
	// tryWork is for each job tried, fitsWork for each node, and placeWork for each rank.
	tryWork   = 100
	fitsWork  = 5
	placeWork = 10_000
	// cpusPerLook is how many CPUs can be scanned in the time of one look.
	cpusPerLook = 8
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
