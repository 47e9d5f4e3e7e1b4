package coscheduler

import (
	"time"

	"github.com/huddle-sched/huddle/placement"
)

// promise is where the head will start at the latest, and what it leaves to others.
//
// It is reckoned in the running jobs' own time. A job that enters either may not run longer than those that the
// head waits for, or keeps to what is spare. So wait never grows, and it shrinks with every turn.
type promise struct {
	// made says that slot is the present head's, and current that the rest is up to date too.
	made, current bool
	slot          int
	// wait is how much longer the jobs in the head's way may run, and last is the one that is due last, if any.
	wait time.Duration
	last *entry
	// then is what will be free when they have ended, and spare what the head will not need of it.
	then  view
	spare []placement.Resources
}

func (p *promise) known() bool { return p.wait != forever }

// outlastedBy reports whether a new job might still run when the head could start. If no one knows when that is, any job might.
func (p *promise) outlastedBy(length time.Duration) bool { return !p.known() || length > p.wait }

// leaves returns the part of a node's free resources that is in an offer.
func (p *promise) leaves(node int, free placement.Resources, o offer) placement.Resources {
	if !o.spareTheRest {
		return free
	}
	left := least(free, p.spare[node])
	if !o.spareCPUs {
		left.CPUs = free.CPUs
	}
	return left
}

// charge takes what a job got from an offer out of what is spare.
func (p *promise) charge(node int, amount placement.Resources, o offer) {
	if !o.spareCPUs {
		amount.CPUs = 0
	}
	if o.spareTheRest {
		p.spare[node] = less(p.spare[node], amount)
	}
}

// renewPromise finds the slot in which the head fits soonest.
func (s *Scheduler) renewPromise() {
	p := &s.promise
	if p.current {
		return
	}
	ended := s.runningJobs
	p.slot = 0
	for slot := range s.termsOf(s.head.sharing, s.head.length).slots {
		least := s.endedForCPUs(slot, ended)
		fitsAfter := func(more int) bool { return s.fitsIn(s.head, s.foresee(slot, least+more)) }
		if slot == 0 || least < ended && fitsAfter(ended-least-1) {
			p.slot, ended = slot, least+fewest(ended-least, fitsAfter)
		}
	}
	p.wait, p.last = 0, nil
	if ended > 0 {
		p.last = s.firstDue(ended)[ended-1]
		p.wait = max(p.last.left(), 0)
	}
	for p.known() && ended < s.runningJobs && s.firstDue(ended + 1)[ended].left() <= p.wait {
		ended++
	}
	s.setAside(s.foresee(p.slot, ended))
	p.made, p.current = true, true
	for _, v := range s.views {
		v.current = v.current && !v.spareTheRest
	}
}

// endedForCPUs is how many jobs must end, up to most, before a slot could have as many CPUs as the head needs.
func (s *Scheduler) endedForCPUs(slot, most int) (ended int) {
	l := s.head.laneIn(slot)
	for cpus := s.viewOf(offer{lane: l}).cpus; cpus < s.head.cpus() && ended < most; ended++ {
		if e := s.firstDue(ended + 1)[ended]; e.blocks(l) {
			for _, h := range e.holdings {
				cpus += h.amount.CPUs
			}
		}
	}
	return ended
}

func (s *Scheduler) foresee(slot, ended int) *view {
	v := &s.promise.then
	v.lane, v.ended = s.head.laneIn(slot), ended
	s.fill(v)
	return v
}

// setAside works out what is spare. The head is first given a seat for every rank that will have room.
// Then those seats are taken back that use something that is free now, for as long as it still fits.
func (s *Scheduler) setAside(then *view) {
	now := s.viewOf(offer{lane: then.lane})
	seats := seating{Scheduler: s, kept: make([]int, len(s.nodes)), until: s.work + passWork/2}
	var doubtful []int
	for i, n := range s.nodes {
		need := s.need(s.head, n)
		seats.kept[i] = ranksIn(then.free[i], need)
		seats.total += seats.kept[i]
		for range seats.kept[i] - ranksIn(less(then.free[i], now.free[i]), need) {
			doubtful = append(doubtful, i)
		}
	}
	seats.takeBack(doubtful)
	s.promise.spare = s.promise.spare[:0]
	for i := range s.nodes {
		s.promise.spare = append(s.promise.spare, less(then.free[i], seats.on(i)))
	}
}

// seating counts the ranks of the head for which room is kept on each node.
type seating struct {
	*Scheduler
	kept  []int
	total int
	// until bounds the work. Seats that there was no time to take back stay promised.
	until int
}

func (s *seating) on(node int) placement.Resources {
	return times(s.need(s.head, s.nodes[node]), s.kept[node])
}

// takeBack removes these seats, each named by its node, or else as many of them as the head can do without.
func (s *seating) takeBack(seats []int) {
	if len(seats) == 0 || s.total <= s.head.Ranks || s.work > s.until {
		return
	}
	if s.total-len(seats) >= s.head.Ranks {
		if s.add(seats, -1); s.fits(s.head, s.on) {
			return
		}
		s.add(seats, 1)
	}
	if half := len(seats) / 2; half > 0 {
		s.takeBack(seats[half:])
		s.takeBack(seats[:half])
	}
}

func (s *seating) add(seats []int, each int) {
	for _, node := range seats {
		s.kept[node] += each
	}
	s.total += each * len(seats)
}
