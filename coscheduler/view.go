package coscheduler

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
)

// lane is a way to enter the matrix: in a slot, beside jobs that share alike.
type lane struct {
	slot    int
	sharing sharing
}

// idleLane has the CPUs that no job holds in any slot.
var idleLane = lane{sharing: sharing{alone: true}}

func (e *entry) laneIn(slot int) lane {
	if e.sharing.alone {
		return idleLane
	}
	return lane{slot, e.sharing}
}

// allEnded, as the number of jobs that have ended, leaves only the stranded ones.
const allEnded = math.MaxInt

// view is what is free in a lane, by node.
type view struct {
	lane    lane
	ended   int
	current bool
	free    []placement.Resources
	cpus    int
}

// viewOf returns what is free in a lane with no job ended, or with allEnded.
func (s *Scheduler) viewOf(l lane, ended int) *view {
	at := slices.IndexFunc(s.views, func(v *view) bool { return v.lane == l && v.ended == ended })
	if at < 0 {
		at, s.views = len(s.views), append(s.views, &view{lane: l, ended: ended})
	}
	v := s.views[at]
	if !v.current {
		s.fill(v)
	}
	return v
}

func (s *Scheduler) fill(v *view) {
	v.free, v.cpus, v.current = v.free[:0], 0, true
	for _, n := range s.nodes {
		var free placement.Resources
		if !n.Unavailable {
			free = less(less(n.Capacity, n.Reserved), s.taken(n, v.lane, v.ended))
		}
		v.free, v.cpus = append(v.free, free), v.cpus+free.CPUs
		s.work += len(n.holdings)
	}
}

// taken is what a lane cannot use on a node, once the first so many jobs that are due have ended.
// Memory and GPUs are taken in every lane.
func (s *Scheduler) taken(n *node, l lane, ended int) (taken placement.Resources) {
	s.scratch = s.scratch[:0]
	for _, h := range n.holdings {
		if h.job.due < ended && !h.job.stranded {
			continue
		}
		taken.Memory += h.amount.Memory
		taken.GPUs += h.amount.GPUs
		excluded := l.sharing.excludes(h.job.sharing)
		if excluded && n.timeShared() { // such holdings may overlap each other
			s.scratch.Add(h.cpus)
		} else if excluded || h.job.slot == l.slot {
			taken.CPUs += h.amount.CPUs
		}
	}
	taken.CPUs += s.scratch.Count()
	return taken
}

// fits reports whether a job fits in what free gives for each node. It leaves that in s.offered, for Place.
func (s *Scheduler) fits(e *entry, free func(node int) placement.Resources) bool {
	s.offered = s.offered[:0]
	ranks := 0
	for i, n := range s.nodes {
		offered := free(i)
		if offered.CPUs >= e.PerRank.CPUs {
			need := s.need(e, n)
			if e.PerRank.Memory == 0 && need.Memory > 0 { // the placer knows nothing of the default
				offered.CPUs = int(min(cluster.Bytes(offered.CPUs), offered.Memory/need.Memory*cluster.Bytes(need.CPUs)))
			}
			ranks += ranksIn(offered, need)
		}
		s.offered = append(s.offered, offered)
	}
	s.work += len(s.nodes)
	if ranks < e.Ranks {
		return false
	}
	s.work += fitsWork * len(s.nodes)
	return s.placer.Fits(&e.Job, s.offered)
}

func (s *Scheduler) fitsIn(e *entry, v *view) bool {
	return e.cpus() <= v.cpus && s.fits(e, func(node int) placement.Resources { return v.free[node] })
}

// couldRun reports whether a queued job would fit if no job ran.
func (s *Scheduler) couldRun(e *entry) bool {
	k := e.size.kind
	if !k.knows(e.Ranks, s.reshaped) {
		if s.fitsIn(e, s.viewOf(idleLane, allEnded)) {
			k.fitting = e.Ranks
		} else {
			k.unfitting = e.Ranks
		}
	}
	return e.Ranks <= k.fitting
}
