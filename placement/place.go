package placement

import (
	"cmp"
	"context"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/solve"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Place chooses nodes for a job and maps its ranks onto them. It returns a
// *RequestError for a malformed request, a *Refusal when the job does not fit,
// and ctx's error when that ends first.
func Place(ctx context.Context, pool Pool, request Request) (*Placement, error) {
	d, err := newDemand(pool, request)
	if err != nil {
		return nil, err
	}
	fitting := d.fitting(pool)
	if len(fitting) == 0 {
		return nil, d.refuse(pool)
	}
	problem := &solve.Problem{
		Job:     job.New(request.Traffic, request.Budget == nil || request.Budget.Limit > 0 || pool.Fabric.plain.HasBroken()),
		Shape:   d.shape,
		Plain:   pool.Fabric.plain,
		Steered: pool.steered(),
		Domains: fitting,
		ByTotal: request.Objective == Total,
		Seed:    request.Seed,
		Budget:  (*solve.Budget)(request.Budget),
	}
	problem.Baseline = func(within []topology.Host) []int32 {
		if within != nil {
			return d.baseline(pool.Fabric, problem.Job, [][]topology.Host{within})
		}
		return d.baseline(pool.Fabric, problem.Job, fitting)
	}
	for _, domain := range fitting {
		problem.Scopes = append(problem.Scopes, d.scopes(pool, domain)...)
	}
	answer := solve.Solve(ctx, problem)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if answer.Nodes == nil {
		return nil, d.refuse(pool)
	}
	return explain(problem, answer), nil
}

// Fits reports whether there is room for a job, in a small part of the time that placing it takes.
// Place may still refuse one whose nodes cannot reach each other.
func Fits(pool Pool, request Request) bool {
	d, err := newDemand(pool, request)
	return err == nil && len(d.fitting(pool)) > 0
}

// Refuse is Fits with the reason: it returns the error that Place would, or nil.
func Refuse(pool Pool, request Request) error {
	d, err := newDemand(pool, request)
	if err == nil && len(d.fitting(pool)) == 0 {
		return d.refuse(pool)
	}
	return err
}

// baseline fills nodes in listed order, within the first domain where that is
// allowed. It is nil if every such filling crosses an unreachable pair.
func (d *demand) baseline(fabric *Fabric, j *job.Job, fitting [][]topology.Host) []int32 {
	byNumber := func(a, b topology.Host) int { return cmp.Compare(a.Node, b.Node) }
	if len(fitting) > 1 {
		fitting = slices.Clone(fitting)
		slices.SortStableFunc(fitting, func(a, b []topology.Host) int {
			return byNumber(slices.MinFunc(a, byNumber), slices.MinFunc(b, byNumber))
		})
	}
	slots := make([]int32, len(fabric.plain.Order))
	fill := func(hosts []topology.Host) []int32 {
		clear(slots)
		for _, host := range hosts {
			slots[host.Node] = host.Slots
		}
		if nodes := d.shape.Fill(slots); nodes != nil && !cost.Broken(j, fabric.plain, nodes) {
			return nodes
		}
		return nil
	}
	for _, domain := range fitting {
		if nodes := fill(domain); nodes != nil {
			return nodes
		}
		if nodes := fill(withoutBroken(fabric, domain)); nodes != nil {
			return nodes
		}
	}
	return nil
}
