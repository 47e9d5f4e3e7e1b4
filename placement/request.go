// Package placement chooses nodes for a job and maps its ranks onto them.
package placement

import (
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// Objective names the cost to minimise.
type Objective string

const (
	// Time is the busiest link's time plus the longest wait of any rank. Total breaks ties.
	Time Objective = "time"
	// Total sums messages × latency + bits / bandwidth over all flows.
	Total Objective = "total"
)

// Strength says how much a wish binds.
type Strength string

const (
	// Require refuses the job rather than break the wish.
	Require Strength = "require"
	// Prefer keeps the wish whenever the job fits that way.
	Prefer Strength = "prefer"
)

// Resources are what a rank needs or a node offers.
type Resources struct {
	CPUs   int
	Memory cluster.Bytes
	GPUs   int
}

// Plus returns both together.
func (r Resources) Plus(other Resources) Resources {
	return Resources{CPUs: r.CPUs + other.CPUs, Memory: r.Memory + other.Memory, GPUs: r.GPUs + other.GPUs}
}

// Request describes a job. Only Traffic is required.
type Request struct {
	Traffic *traffic.Matrix
	// PerRank is what each rank needs; zero CPUs means one.
	PerRank Resources
	// RanksPerNode, if set, puts exactly that many ranks on each node used; one node takes the remainder.
	RanksPerNode int
	// Contiguous keeps each node's ranks consecutive.
	Contiguous bool
	// Selectors are label tests that a node must all pass: "k=v", "k!=v", "k" or "!k".
	Selectors []string
	// Include, if set, names the only nodes that may be used. Exclude names nodes that may not.
	Include, Exclude []string
	// OneSwitch, if set, asks for nodes that all hang directly off the same switch.
	OneSwitch Strength
	// Objective is Time when empty.
	Objective Objective
	Seed      uint64
	// Budget, if set, replaces the default fixed amount of work.
	Budget *Budget
}

// Budget is wall time for the search. A zero Limit gives the construction alone.
type Budget struct {
	Limit time.Duration
	// Elapsed reads the caller's clock, since the planner has none. It is called from several goroutines.
	Elapsed func() time.Duration
}
