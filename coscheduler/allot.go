package coscheduler

import (
	"slices"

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

// open is how many of a node's CPUs are neither reserved nor barred.
func (n *node) open(barred *bitset.Set) int {
	return max(n.Capacity.CPUs-n.Reserved.CPUs-barred.Count(), 0)
}

// allot gives a job the CPUs, GPUs and memory for some ranks on a node that has room for them.
// It shares only the CPUs that it must, and takes those from n.shareable.
func (s *Scheduler) allot(e *entry, n *node, ranks int) Share {
	amount := times(s.need(e, n), ranks)
	share := Share{Node: n.Name, CPUs: make([]int, 0, amount.CPUs), Memory: amount.Memory}
	// As many CPUs as are reserved stay idle.
	shared := amount.CPUs - n.open(s.busy(n))
	for _, next := range n.shareable {
		for cpu := range min(next.count, shared-len(share.CPUs)) {
			share.CPUs = append(share.CPUs, next.first+cpu)
		}
	}
	idle := bitset.Below(n.Capacity.CPUs)
	idle.Subtract(*s.busy(n))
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
