package coscheduler

import (
	"time"

	"github.com/huddle-sched/huddle/placement"
)

// Reason is why a queued job has not started.
type Reason int

const (
	// Unplaced: no job is ahead of it, and the placer has refused it or is yet to be asked.
	Unplaced Reason = iota
	// IsHead: it is next, and waits for running jobs to end.
	IsHead
	// BehindHead: nothing is free for it but what is promised to the head.
	BehindHead
	// NoRoom: it would not fit on the available nodes even if no job ran. It blocks no one.
	NoRoom
)

// Waits explains the queue as it was at one time. It never changes, and any goroutine may read it.
type Waits struct {
	// Head is the job that is next, if HasHead.
	Head    JobID
	HasHead bool
	// PromisedAt is when the jobs in the head's way reach their limits, at their present share of the turns.
	// It is not Known if one of them has no limit.
	PromisedAt time.Duration
	Known      bool

	unfitting map[kindKey]int
}

// Why says why a job is still queued.
func (w Waits) Why(job Job) Reason {
	job = job.filledIn()
	ranks, unfit := w.unfitting[kindOf(&job)]
	switch {
	case unfit && job.Ranks >= ranks:
		return NoRoom
	case !w.HasHead:
		return Unplaced
	case job.ID == w.Head:
		return IsHead
	}
	return BehindHead
}

// Waits explains the queue. Among thousands of kinds of job, it may take several calls to find all that have NoRoom.
func (s *Scheduler) Waits() Waits {
	w := Waits{unfitting: map[kindKey]int{}}
	s.work = 0
	for _, z := range s.queue.sizes {
		k := z.kind
		if !k.knows(z.ranks, s.reshaped) && s.work < passWork/2 {
			s.couldRun(z.line.First(forever))
		}
		if k.unfitting > 0 {
			w.unfitting[k.kindKey] = k.unfitting
		}
	}
	if !s.promised() {
		return w
	}
	s.deal()
	w.Head, w.HasHead, w.Known = s.head.ID, true, s.promise.known()
	if w.Known {
		w.PromisedAt = s.now
		if last := s.promise.last; last != nil {
			w.PromisedAt += time.Duration(min(float64(s.promise.wait)/s.paceOf(last.cohort), float64(forever/2)))
		}
	}
	return w
}

// promised brings the promise up to date, and reports whether there is one.
func (s *Scheduler) promised() bool {
	if s.head == nil || !s.couldRun(s.head) {
		return false
	}
	s.renewPromise()
	return true
}

// Usage is what the matrix claims of a node.
type Usage struct {
	// Taken is held by jobs, in any slot. It leaves out Node.Reserved.
	Taken placement.Resources
	// Promised is free now, but the head needs it, so no reservation may take it.
	Promised placement.Resources
}

// Usage returns each node's, by index in the latest SetNodes.
func (s *Scheduler) Usage() []Usage {
	usage := make([]Usage, len(s.nodes))
	promised := s.promised()
	idle := s.viewOf(offer{lane: idleLane})
	for i, n := range s.nodes {
		usage[i].Taken = n.held
		usage[i].Taken.CPUs = s.busy(n).Count()
		if promised {
			usage[i].Promised = less(idle.free[i], s.promise.spare[i])
		}
	}
	return usage
}
