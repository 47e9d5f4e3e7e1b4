package coscheduler

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/internal/bitset"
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

// offer names some resources: those of a lane once the first so many jobs that are due have ended,
// and of them perhaps only what the head can spare.
type offer struct {
	lane                    lane
	ended                   int
	spareCPUs, spareTheRest bool
}

// view is what an offer holds.
type view struct {
	offer
	current bool
	// free is by node. open are the nodes that have a free CPU, and cpus is the sum.
	free []placement.Resources
	open []int
	cpus int
}

func (s *Scheduler) viewOf(o offer) *view {
	at := slices.IndexFunc(s.views, func(v *view) bool { return v.offer == o })
	if at < 0 {
		at, s.views = len(s.views), append(s.views, &view{offer: o})
	}
	v := s.views[at]
	if !v.current {
		s.fill(v)
	}
	return v
}

func (s *Scheduler) fill(v *view) {
	s.foreseeTaken(v.lane, v.ended)
	v.free, v.open, v.cpus, v.current = v.free[:0], v.open[:0], 0, true
	for i, n := range s.nodes {
		var free placement.Resources
		if !n.Unavailable {
			n.foreseen.CPUs = n.foreseenCPUs.Count()
			free = s.promise.leaves(i, less(less(n.Capacity, n.Reserved), n.foreseen), v.offer)
		}
		if v.free = append(v.free, free); free.CPUs > 0 {
			v.open, v.cpus = append(v.open, i), v.cpus+free.CPUs
		}
	}
}

// foreseeTaken notes on each node what a lane cannot use there, once the first so many jobs that are due have ended.
// Memory and GPUs are taken in every lane.
func (s *Scheduler) foreseeTaken(l lane, ended int) {
	if ended == allEnded {
		s.foreseeStranded()
		return
	}
	index := s.indexOf(l)
	for _, n := range s.nodes {
		n.foreseen = n.held
		n.foreseenCPUs.Copy(*s.blocked(n, index))
	}
	s.work += len(s.nodes)
	for _, e := range s.firstDue(ended) {
		blocks := e.blocks(l)
		for _, h := range e.holdings {
			if h.node.foreseen = less(h.node.foreseen, h.amount); blocks {
				h.unblock(&h.node.foreseenCPUs, l, ended)
			}
		}
		s.work += len(e.holdings)
	}
}

func (s *Scheduler) foreseeStranded() {
	for _, n := range s.nodes {
		n.foreseen = placement.Resources{}
		n.foreseenCPUs.Copy(bitset.Set{})
	}
	s.work += len(s.nodes)
	for _, e := range s.stranded {
		for _, h := range e.holdings {
			h.node.foreseen = h.node.foreseen.Plus(h.amount)
			h.node.foreseenCPUs.Add(h.cpus)
		}
	}
}

// fits asks the placer whether a job fits in what free gives for each node. It leaves that in s.offered, for Place.
func (s *Scheduler) fits(e *entry, free func(node int) placement.Resources) bool {
	s.offered = s.offered[:0]
	for i, n := range s.nodes {
		offered := free(i)
		if e.PerRank.Memory == 0 && offered.CPUs > 0 { // the placer knows nothing of the default
			if need := s.need(e, n); need.Memory > 0 {
				offered.CPUs = int(min(cluster.Bytes(offered.CPUs), offered.Memory/need.Memory*cluster.Bytes(need.CPUs)))
			}
		}
		s.offered = append(s.offered, offered)
	}
	s.work += fitsWork * len(s.nodes)
	return s.placer.Fits(&e.Job, s.offered)
}

// mostRanks returns the job's ranks if they fit in a view. Otherwise it returns fewer, and no more than those can fit.
func (s *Scheduler) mostRanks(e *entry, v *view) (ranks int) {
	for _, i := range v.open {
		ranks += ranksIn(v.free[i], s.need(e, s.nodes[i]))
	}
	s.work += len(v.open)
	if ranks >= e.Ranks && s.fits(e, func(node int) placement.Resources { return v.free[node] }) {
		return e.Ranks
	}
	return min(ranks, e.Ranks-1)
}

func (s *Scheduler) fitsIn(e *entry, v *view) bool {
	return e.cpus() <= v.cpus && s.mostRanks(e, v) == e.Ranks
}

// couldRun reports whether a queued job would fit if no job ran.
func (s *Scheduler) couldRun(e *entry) bool {
	k := e.size.kind
	if !k.knows(e.Ranks, s.reshaped) {
		if s.fitsIn(e, s.viewOf(offer{lane: idleLane, ended: allEnded})) {
			k.fitting = e.Ranks
		} else {
			k.unfitting = e.Ranks
		}
	}
	return e.Ranks <= k.fitting
}
