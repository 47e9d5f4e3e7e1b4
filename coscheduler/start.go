package coscheduler

import (
	"iter"
	"slices"
	"time"
)

// ShortLimit is the longest limit with which a job may enter the last slot of the Default queue.
// A job with no limit may too, since it may be short.
const ShortLimit = time.Hour

// terms decide what a job is offered.
type terms struct {
	sharing sharing
	// slots is how many it may enter, from the first.
	slots int
	// outlasts says that it must keep to what the head can spare.
	outlasts bool
}

// termsOf returns the terms that a job has as the head.
func (s *Scheduler) termsOf(with sharing, length time.Duration) terms {
	t := terms{sharing: with, slots: s.config.Slots}
	switch {
	case with.alone:
		t.slots = 1
	case s.config.Queue == Default && length > ShortLimit && length != forever:
		t.slots = max(t.slots-1, 1)
	}
	return t
}

// offers yields each slot that a job may enter with what it may use there: first idle CPUs, and then shared ones too.
func (s *Scheduler) offers(t terms) iter.Seq2[int, offer] {
	in := func(slot int, l lane) (int, offer) {
		return slot, offer{lane: l, spareTheRest: t.outlasts, spareCPUs: t.outlasts && (slot == s.promise.slot || t.sharing.excludes(s.head.sharing))}
	}
	return func(yield func(int, offer) bool) {
		// If the first slot is promised, the second has all the idle CPUs that any further one has.
		for slot := range min(t.slots, 2) {
			if !yield(in(slot, idleLane)) {
				return
			}
		}
		if t.sharing.alone || s.config.Slots == 1 {
			return
		}
		for slot := range t.slots {
			if !yield(in(slot, lane{slot, t.sharing})) {
				return
			}
		}
	}
}

// try starts a job on the first offer in which it fits, and reports whether it has left the queue.
func (s *Scheduler) try(e *entry) bool {
	t := s.termsOf(e.sharing, e.length)
	t.outlasts = e != s.head && s.promise.outlastedBy(e.length)
	for slot, o := range s.offers(t) {
		if s.fitsOffer(e, s.viewOf(o)) {
			e.slot = slot
			s.place(e, o)
			return true
		}
	}
	return false
}

// bound is the most ranks of some kind that may fit in a view.
type bound struct {
	view  *view
	ranks int
}

// fitsOffer is fitsIn, with a memory for refusals.
func (s *Scheduler) fitsOffer(e *entry, v *view) bool {
	if e.cpus() > v.cpus {
		return false
	}
	k := e.size.kind
	if k.freed != s.freed {
		k.bounds, k.freed = k.bounds[:0], s.freed
	}
	at := slices.IndexFunc(k.bounds, func(b bound) bool { return b.view == v })
	if at >= 0 && e.Ranks > k.bounds[at].ranks {
		return false
	}
	most := s.mostRanks(e, v)
	switch {
	case most == e.Ranks:
		return true
	case at < 0:
		k.bounds = append(k.bounds, bound{v, most})
	default:
		k.bounds[at].ranks = most
	}
	return false
}

// place starts a job in s.offered, or sets it aside if the placer refuses.
func (s *Scheduler) place(e *entry, o offer) {
	if o.lane != idleLane {
		if s.findShareable(e); s.config.Queue == Default {
			s.narrow(e)
		}
	}
	nodeOf := s.placer.Place(&e.Job, s.offered)
	s.work += placeWork*e.Ranks + fitsWork*len(s.nodes)
	s.queue.remove(e)
	if nodeOf == nil {
		s.refused = append(s.refused, e)
	} else {
		s.start(e, nodeOf, o)
	}
}

func (s *Scheduler) start(e *entry, nodeOf []int, o offer) {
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
		allocation.Shares = append(allocation.Shares, s.allot(e, s.nodes[node], ranks[share]))
		s.promise.charge(node, e.holdings[share].amount, o)
	}
	s.run(e, 0)
	s.pass.Starts = append(s.pass.Starts, Start{e.ID, allocation})
}
