package coscheduler

import (
	"slices"

	"github.com/huddle-sched/huddle/coscheduler/internal/bitset"
	"github.com/huddle-sched/huddle/placement"
)

// holding is a Share as the scheduler keeps it.
type holding struct {
	job        *entry
	node       *node
	cpus, gpus bitset.Sparse
	amount     placement.Resources
	// index is in node.holdings.
	index int
	// overlaps are the other holdings of its CPUs.
	overlaps []*holding
}

// blocks reports whether the job's CPUs are closed to a lane.
func (e *entry) blocks(l lane) bool { return e.slot == l.slot || l.sharing.excludes(e.sharing) }

// blocked returns the CPUs that are closed to the lane of this index in s.lanes.
func (s *Scheduler) blocked(n *node, index int) *bitset.Set {
	for len(n.blocked) <= index {
		var cpus bitset.Set
		for _, h := range n.holdings {
			if h.job.blocks(s.lanes[len(n.blocked)]) {
				cpus.Add(h.cpus)
			}
		}
		n.blocked = append(n.blocked, cpus)
	}
	return &n.blocked[index]
}

// busy returns the CPUs that any job holds.
func (s *Scheduler) busy(n *node) *bitset.Set { return s.blocked(n, s.indexOf(idleLane)) }

func (s *Scheduler) indexOf(l lane) int {
	if !slices.Contains(s.lanes, l) {
		s.lanes = append(s.lanes, l)
	}
	return slices.Index(s.lanes, l)
}

// unblock takes a holding's CPUs out of those closed to a lane, but for those that other jobs still keep closed
// once the first so many that are due have ended.
func (h *holding) unblock(cpus *bitset.Set, l lane, ended int) {
	cpus.Remove(h.cpus)
	for _, other := range h.overlaps {
		if other.job.due >= ended && other.job.blocks(l) {
			cpus.Add(other.cpus)
		}
	}
}

// reblock brings the blocked CPUs up to date with a job's slot and sharing.
func (s *Scheduler) reblock(e *entry) {
	for _, h := range e.holdings {
		for i := range h.node.blocked {
			if cpus := &h.node.blocked[i]; e.blocks(s.lanes[i]) {
				cpus.Add(h.cpus)
			} else if cpus.Meets(h.cpus) {
				h.unblock(cpus, s.lanes[i], 0)
			}
		}
	}
}

// hold gives a job a share. Its CPUs are blocked once the job runs.
func (s *Scheduler) hold(e *entry, n *node, share Share) {
	h := &holding{
		job: e, node: n, index: len(n.holdings), cpus: bitset.Of(share.CPUs), gpus: bitset.Of(share.GPUs),
		amount: placement.Resources{CPUs: len(share.CPUs), Memory: share.Memory, GPUs: len(share.GPUs)},
	}
	for other := range n.byCPU.Meeting(h.cpus) {
		if !endsWith(other.overlaps, h) {
			h.overlaps, other.overlaps = append(h.overlaps, other), append(other.overlaps, h)
		}
	}
	n.byCPU.Insert(h.cpus, h)
	e.holdings, n.holdings, n.held = append(e.holdings, h), append(n.holdings, h), n.held.Plus(h.amount)
}

func (s *Scheduler) drop(h *holding) {
	n := h.node
	last := n.holdings[len(n.holdings)-1]
	last.index, n.holdings[h.index] = h.index, last
	n.holdings, n.held = n.holdings[:len(n.holdings)-1], less(n.held, h.amount)
	n.stale.Add(h.cpus)
	n.byCPU.Delete(h.cpus, h)
	for _, other := range h.overlaps {
		other.overlaps = without(other.overlaps, h)
	}
	for i := range n.blocked {
		if h.job.blocks(s.lanes[i]) {
			h.unblock(&n.blocked[i], s.lanes[i], 0)
		}
	}
	s.forgetIfUnused(n)
}

// endsWith shows at once whether a member is in a list to which nothing else can have been added since.
func endsWith[T comparable](list []T, member T) bool {
	return len(list) > 0 && list[len(list)-1] == member
}

// without deletes a member from a list.
func without[T comparable](list []T, member T) []T {
	at := slices.Index(list, member)
	return slices.Delete(list, at, at+1)
}
