package coscheduler

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/internal/bitset"
	"github.com/huddle-sched/huddle/placement"
)

// Node is a machine that jobs may use.
type Node struct {
	Name string
	// Capacity has no Memory if that is unknown. Reserved is held outside the matrix, and is never time-shared.
	Capacity, Reserved placement.Resources
	// Unavailable nodes get no new job. Those that they have go on.
	Unavailable bool
}

type node struct {
	Node
	listed   bool
	holdings []*holding
	// busy are the CPUs that any job holds. They are fewer than the holdings' cpuCount if some are time-shared.
	busy                bitset.Set
	busyCount, cpuCount int
}

// holding is a Share as the scheduler keeps it.
type holding struct {
	job        *entry
	node       *node
	cpus, gpus bitset.Set
	amount     placement.Resources
}

// SetNodes replaces the nodes, which are matched by name. They may come, go, move or shrink under running jobs.
func (s *Scheduler) SetNodes(nodes []Node) {
	if slices.EqualFunc(s.nodes, nodes, func(old *node, n Node) bool { return old.Node == n }) {
		return
	}
	before := s.nodes
	for _, n := range before {
		n.listed, n.Unavailable = false, true
	}
	s.nodes = make([]*node, len(nodes))
	for i, described := range nodes {
		n := s.nodeNamed(described.Name)
		n.Node, n.listed, s.nodes[i] = described, true, n
	}
	for _, n := range before {
		s.forgetIfUnused(n)
	}
	for _, e := range slices.Clone(s.running) {
		if e.ending { // it may be stranded now
			s.release(e, func(*holding) bool { return false })
		}
	}
	s.Reconsider()
}

func (s *Scheduler) nodeNamed(name string) *node {
	if s.byName[name] == nil {
		s.byName[name] = &node{Node: Node{Name: name, Unavailable: true}}
	}
	return s.byName[name]
}

func (s *Scheduler) forgetIfUnused(n *node) {
	if !n.listed && len(n.holdings) == 0 {
		delete(s.byName, n.Name)
	}
}

func (n *node) timeShared() bool { return n.busyCount < n.cpuCount }

func (n *node) hold(e *entry, share Share) {
	h := &holding{
		job: e, node: n, cpus: bitset.Of(share.CPUs), gpus: bitset.Of(share.GPUs),
		amount: placement.Resources{CPUs: len(share.CPUs), Memory: share.Memory, GPUs: len(share.GPUs)},
	}
	e.holdings, n.holdings = append(e.holdings, h), append(n.holdings, h)
	n.busy.Add(h.cpus)
	n.busyCount, n.cpuCount = n.busy.Count(), n.cpuCount+h.amount.CPUs
}

func (n *node) drop(h *holding) {
	at := slices.Index(n.holdings, h)
	n.holdings = slices.Delete(n.holdings, at, at+1)
	n.busy.Remove(h.cpus)
	if n.timeShared() {
		for _, other := range n.holdings {
			n.busy.Add(other.cpus)
		}
	}
	n.busyCount, n.cpuCount = n.busy.Count(), n.cpuCount-h.amount.CPUs
}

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

// allot gives a job the CPUs, GPUs and memory for some ranks on a node, which has room for them in the job's slot.
func (s *Scheduler) allot(e *entry, n *node, ranks int) Share {
	amount := times(s.need(e, n), ranks)
	var gpus, barred bitset.Set
	for _, h := range n.holdings {
		gpus.Add(h.gpus)
		if n.timeShared() || amount.CPUs > n.Capacity.CPUs-n.Reserved.CPUs-n.busyCount {
			if h.job.slot == e.slot || e.sharing.excludes(h.job.sharing) {
				barred.Add(h.cpus)
			}
		}
	}
	// Idle CPUs come first, but as many as are reserved stay idle.
	taken := slices.Clone(n.busy)
	cpus := taken.Claim(make([]int, 0, amount.CPUs), min(amount.CPUs, n.Capacity.CPUs-n.Reserved.CPUs-n.busyCount), n.Capacity.CPUs)
	if len(cpus) < amount.CPUs {
		barred.Add(bitset.Of(cpus))
		idle := bitset.Of(taken.Claim(nil, n.Capacity.CPUs, n.Capacity.CPUs))
		barred.Add(idle)
		cpus = barred.Claim(cpus, amount.CPUs, n.Capacity.CPUs)
		barred.Remove(idle)
		cpus = barred.Claim(cpus, amount.CPUs, n.Capacity.CPUs)
		slices.Sort(cpus)
	}
	share := Share{Node: n.Name, CPUs: cpus, Memory: amount.Memory}
	if amount.GPUs > 0 {
		share.GPUs = gpus.Claim(nil, amount.GPUs, n.Capacity.GPUs)
	}
	n.hold(e, share)
	return share
}
