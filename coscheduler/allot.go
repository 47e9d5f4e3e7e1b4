package coscheduler

import (
	"slices"
	"sort"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/internal/bitset"
	"github.com/huddle-sched/huddle/placement"
)

// need is what one rank of a job takes on a node.
func (s *Scheduler) need(e *entry, n *node) placement.Resources {
	need := e.PerRank
	if need.Memory == 0 && n.Capacity.Memory > 0 {
		parts := max(n.Capacity.CPUs, 1)
		if !e.sharing.alone {
			parts *= s.config.Slots
		}
		need.Memory = n.Capacity.Memory / cluster.Bytes(parts) * cluster.Bytes(need.CPUs)
	}
	return need
}

// lastOut is the last holding to leave some CPU that a job is offered. open is how many of the node's CPUs
// the job can use if it shares neither with this holding's job nor with any that is due later.
type lastOut struct {
	*holding
	open int
}

// open is how many of a node's CPUs are neither reserved nor barred.
func (n *node) open(barred *bitset.Set) int {
	return max(n.Capacity.CPUs-n.Reserved.CPUs-barred.Count(), 0)
}

// narrow cuts s.offered down to the CPUs that are idle or held only by the first so many jobs that are due, and
// returns the fewest with which the job fits. Sharing with those ends soonest, and then the job runs at full speed.
func (s *Scheduler) narrow(e *entry) (rivals int) {
	s.findLastOut(e)
	whole := slices.Clone(s.offered)
	fitsWith := func(rivals int) bool {
		return s.fits(e, func(i int) placement.Resources {
			n, offered := s.nodes[i], whole[i]
			if outlasting := n.outlasting(rivals); len(outlasting) > 0 {
				offered.CPUs = min(offered.CPUs, outlasting[len(outlasting)-1].open)
			}
			return offered
		})
	}
	rivals = sort.Search(len(s.running), fitsWith)
	fitsWith(rivals)
	return rivals
}

// findLastOut lists each node's, from the latest due, until too few CPUs are open for the job.
func (s *Scheduler) findLastOut(e *entry) {
	s.numberRunning()
	lane, open := s.indexOf(e.laneIn(e.slot)), 0
	for _, n := range s.nodes {
		n.lastOut = n.lastOut[:0]
		n.foreseenCPUs.Copy(*s.blocked(n, lane))
		open += n.open(&n.foreseenCPUs)
	}
	for due := len(s.running) - 1; due >= 0 && open >= e.cpus(); due-- {
		if s.running[due].slot == e.slot {
			continue
		}
		for _, h := range s.running[due].holdings {
			if n, barred := h.node, &h.node.foreseenCPUs; !barred.Has(h.cpus) && n.listed {
				before := n.open(barred)
				barred.Add(h.cpus)
				n.lastOut, open = append(n.lastOut, lastOut{h, n.open(barred)}), open-before+n.open(barred)
			}
			s.work++
		}
	}
}

// outlasting returns those of n.lastOut that are not among the first so many jobs that are due.
func (n *node) outlasting(rivals int) []lastOut {
	return n.lastOut[:sort.Search(len(n.lastOut), func(i int) bool { return n.lastOut[i].job.due < rivals })]
}

// allot gives a job the CPUs, GPUs and memory for some ranks on a node that has room for them.
// It shares only the CPUs that it must, and those with the first so many jobs that are due.
func (s *Scheduler) allot(e *entry, n *node, ranks, rivals int) Share {
	amount := times(s.need(e, n), ranks)
	share := Share{Node: n.Name, CPUs: make([]int, 0, amount.CPUs), Memory: amount.Memory}
	idle := bitset.Below(n.Capacity.CPUs)
	idle.Subtract(*s.busy(n))
	// As many CPUs as are reserved stay idle.
	if shared := amount.CPUs - n.open(s.busy(n)); shared > 0 {
		for _, first := range []int{rivals - 1, rivals} { // the last of them is needed only in part
			usable := bitset.Below(n.Capacity.CPUs)
			usable.Subtract(idle)
			usable.Subtract(*s.blocked(n, s.indexOf(e.laneIn(e.slot))))
			usable.Remove(bitset.Of(share.CPUs))
			for _, h := range n.outlasting(first) {
				usable.Remove(h.cpus)
			}
			share.CPUs = usable.Lowest(share.CPUs, shared)
		}
	}
	share.CPUs = idle.Lowest(share.CPUs, amount.CPUs)
	slices.Sort(share.CPUs)
	if amount.GPUs > 0 {
		gpus := bitset.Below(n.Capacity.GPUs)
		for _, h := range n.holdings {
			gpus.Remove(h.gpus)
		}
		share.GPUs = gpus.Lowest(nil, amount.GPUs)
	}
	s.hold(e, n, share)
	return share
}
