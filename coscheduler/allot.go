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

// narrow cuts s.offered down to the CPUs that are idle or held only by the first so many jobs that are due, and
// returns the fewest with which the job fits. Sharing with those ends soonest, and then the job runs at full speed.
func (s *Scheduler) narrow(e *entry) (rivals int) {
	s.numberRunning()
	whole := slices.Clone(s.offered)
	fitsWith := func(rivals int) bool {
		return s.fits(e, func(i int) placement.Resources {
			n, offered := s.nodes[i], whole[i]
			if offered.CPUs > 0 {
				offered.CPUs = min(offered.CPUs, max(n.Capacity.CPUs-n.Reserved.CPUs-s.barred(e, n, rivals).Count(), 0))
			}
			return offered
		})
	}
	rivals = sort.Search(len(s.running), fitsWith)
	fitsWith(rivals)
	return rivals
}

// barred are the CPUs of a node that a job cannot use if it shares only with the first so many jobs that are due.
// The set is valid until s.scratch is used again.
func (s *Scheduler) barred(e *entry, n *node, rivals int) bitset.Set {
	s.scratch = s.scratch[:0]
	for _, h := range n.holdings {
		if h.job.due >= rivals || h.job.slot == e.slot || e.sharing.excludes(h.job.sharing) {
			s.scratch.Add(h.cpus)
		}
	}
	s.work += len(n.holdings)
	return s.scratch
}

// allot gives a job the CPUs, GPUs and memory for some ranks on a node that has room for them.
// It shares only the CPUs that it must, and those with the first so many jobs that are due.
func (s *Scheduler) allot(e *entry, n *node, ranks, rivals int) Share {
	amount := times(s.need(e, n), ranks)
	share := Share{Node: n.Name, CPUs: make([]int, 0, amount.CPUs), Memory: amount.Memory}
	idle := bitset.Below(n.Capacity.CPUs)
	idle.Remove(n.busy)
	// As many CPUs as are reserved stay idle.
	if shared := amount.CPUs - max(n.Capacity.CPUs-n.Reserved.CPUs-n.busyCount, 0); shared > 0 {
		for _, first := range []int{rivals - 1, rivals} { // the last of them is needed only in part
			usable := bitset.Below(n.Capacity.CPUs)
			usable.Remove(idle)
			usable.Remove(s.barred(e, n, first))
			usable.Remove(bitset.Of(share.CPUs))
			share.CPUs = usable.Take(share.CPUs, shared)
		}
	}
	share.CPUs = idle.Take(share.CPUs, amount.CPUs)
	slices.Sort(share.CPUs)
	if amount.GPUs > 0 {
		gpus := bitset.Below(n.Capacity.GPUs)
		for _, h := range n.holdings {
			gpus.Remove(h.gpus)
		}
		share.GPUs = gpus.Take(nil, amount.GPUs)
	}
	n.hold(e, share)
	return share
}
