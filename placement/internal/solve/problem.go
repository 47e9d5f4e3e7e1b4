// Package solve finds the placement: it chooses among constructions, and shares the search's work.
package solve

import (
	"time"

	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Problem is a job that fits, and where it may go.
type Problem struct {
	Job   *job.Job
	Shape Shape
	// Plain prices the answer. Steered, which counts others' load, guides the search.
	Plain, Steered *topology.Topology
	// Domains are the largest sets of hosts that the job may spread over, and
	// Scopes the parts of them to try.
	Domains [][]topology.Host
	Scopes  []Scope
	// Baseline returns each rank's node in the placement that the answer must not be
	// worse than: within some hosts or, given nil, within any domain. It may return nil.
	Baseline func(within []topology.Host) []int32
	// ByTotal minimises the total cost, not the time.
	ByTotal bool
	Seed    uint64
	// Budget, if set, replaces the fixed amount of work.
	Budget *Budget
}

// Scope is a set of hosts, in the topology's order, that can hold the job.
type Scope struct {
	Hosts []topology.Host
	// Unmet counts the preferences that using all of it would break.
	Unmet int
	// Narrowed is set if hosts or slots were left out to keep a preference.
	Narrowed bool
}

// Budget is wall time for the search.
type Budget struct {
	Limit   time.Duration
	Elapsed func() time.Duration
}

// Answer is the best placement found.
type Answer struct {
	// Nodes is each rank's node. It is nil if all that was found crosses an unreachable pair.
	Nodes           []int32
	Baseline, Bound cost.Cost
	BaselineNodes   []int32
	// Meter is handed on for pricing the answer.
	Meter *cost.Meter
}

// tolerance is the relative difference below which two costs are equal.
const tolerance = 1e-10

func less(a, b float64) bool { return a < b*(1-tolerance) }

func (p *Problem) objective(c cost.Cost) float64 {
	if p.ByTotal {
		return c.Total
	}
	return c.Time
}

// Gains reports whether a is below b on the objective.
func (p *Problem) Gains(a, b cost.Cost) bool { return less(p.objective(a), p.objective(b)) }

// better is Gains, with the total breaking ties.
func (p *Problem) better(a, b cost.Cost) bool {
	return p.Gains(a, b) || !p.Gains(b, a) && less(a.Total, b.Total)
}
