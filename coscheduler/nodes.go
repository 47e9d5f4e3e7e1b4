package coscheduler

import (
	"slices"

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
