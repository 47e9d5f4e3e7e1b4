package coscheduler

import (
	"slices"
	"time"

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
	byCPU    bitset.Index[*holding]
	// held is the sum of the holdings, and blocked has the CPUs that they close to each of Scheduler.lanes.
	held    placement.Resources
	blocked []bitset.Set

	// clearAt is when each CPU is expected to be idle, but for those that are stale.
	clearAt []time.Duration
	stale   bitset.Set

	// foreseen and foreseenCPUs are for working out a view, and shareable for starting a job.
	foreseen     placement.Resources
	foreseenCPUs bitset.Set
	shareable    []stretch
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
	for _, e := range slices.Collect(s.running()) {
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
