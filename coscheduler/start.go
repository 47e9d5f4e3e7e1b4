package coscheduler

import (
	"slices"

	"github.com/huddle-sched/huddle/placement"
)

// offer is what a job is shown of a lane: all of it, or what the promise leaves.
type offer struct {
	lane                    lane
	spareCPUs, spareTheRest bool
}

type refusal struct {
	offer offer
	ranks int
}

// try starts a job if it may start now: on idle CPUs if it can, and else in the first slot with room.
// It reports whether the job has left the queue.
func (s *Scheduler) try(e *entry) bool {
	slots := s.slotsOpenTo(e)
	for slot := range slots {
		if s.tryIn(e, slot, idleLane) {
			return true
		}
	}
	if e.sharing.alone || s.config.Slots == 1 {
		return false
	}
	for slot := range slots {
		if s.tryIn(e, slot, e.laneIn(slot)) {
			return true
		}
	}
	return false
}

func (s *Scheduler) tryIn(e *entry, slot int, l lane) bool {
	o := offer{lane: l}
	if e != s.head && s.promise.outlastedBy(e) {
		o.spareTheRest = true
		o.spareCPUs = slot == s.promise.slot || e.sharing.excludes(s.head.sharing)
	}
	if !s.fitsOffer(e, o) {
		return false
	}
	e.slot = slot
	rivals := allEnded
	if l != idleLane && s.config.Queue == Default {
		rivals = s.narrow(e)
	}
	nodeOf := s.placer.Place(&e.Job, s.offered)
	s.work += placeWork*e.Ranks + fitsWork*len(s.nodes)
	s.queue.remove(e)
	if nodeOf == nil {
		s.refused = append(s.refused, e)
		return true
	}
	s.start(e, nodeOf, o, rivals)
	return true
}

func (s *Scheduler) fitsOffer(e *entry, o offer) bool {
	v, k := s.viewOf(o.lane, 0), e.size.kind
	if e.cpus() > v.cpus {
		return false
	}
	if k.freed != s.freed {
		k.tooMany, k.freed = k.tooMany[:0], s.freed
	}
	at := slices.IndexFunc(k.tooMany, func(r refusal) bool { return r.offer == o })
	if at >= 0 && e.Ranks >= k.tooMany[at].ranks {
		return false
	}
	if s.fits(e, func(node int) placement.Resources { return s.promise.leaves(node, v.free[node], o) }) {
		return true
	}
	if at < 0 {
		k.tooMany = append(k.tooMany, refusal{o, e.Ranks})
	} else {
		k.tooMany[at].ranks = e.Ranks
	}
	return false
}

func (s *Scheduler) start(e *entry, nodeOf []int, o offer, rivals int) {
	allocation := Allocation{Slot: e.slot, ShareOf: make([]int, len(nodeOf))}
	var nodes, ranks []int
	shareOn := map[int]int{}
	for rank, node := range nodeOf {
		share, known := shareOn[node]
		if !known {
			share, shareOn[node] = len(nodes), len(nodes)
			nodes, ranks = append(nodes, node), append(ranks, 0)
		}
		allocation.ShareOf[rank] = share
		ranks[share]++
	}
	for share, node := range nodes {
		allocation.Shares = append(allocation.Shares, s.allot(e, s.nodes[node], ranks[share], rivals))
		s.promise.charge(node, e.holdings[share].amount, o)
	}
	s.run(e)
	s.pass.Starts = append(s.pass.Starts, Start{e.ID, allocation})
}
