package simulator

import (
	"context"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/placement"
)

// placer follows the platform's mapping if it has one, else Huddle's planner if asked to, else the order of the nodes.
type placer struct {
	ctx    context.Context
	sim    *simulation
	fabric *placement.Fabric
}

func newPlacer(ctx context.Context, s *simulation) *placer {
	p := &placer{ctx: ctx, sim: s}
	if s.Place {
		p.fabric = placement.NewFabric(s.Network)
	}
	return p
}

func (p *placer) mapping(job *coscheduler.Job) []int {
	if p.sim.Mapping == nil {
		return nil
	}
	return p.sim.Mapping(job.Ranks)
}

func (p *placer) Fits(job *coscheduler.Job, free []placement.Resources) bool {
	wanted := map[int]int{}
	for _, node := range p.mapping(job) {
		if wanted[node]++; node >= len(free) || wanted[node] > free[node].CPUs {
			return false
		}
	}
	cpus := 0
	for _, offered := range free {
		cpus += offered.CPUs
	}
	return cpus >= job.Ranks
}

func (p *placer) Place(job *coscheduler.Job, free []placement.Resources) []int {
	if nodes := p.mapping(job); nodes != nil {
		return nodes
	}
	if p.fabric != nil {
		return p.plan(job, free)
	}
	nodes := make([]int, 0, job.Ranks)
	for node := 0; len(nodes) < job.Ranks; node++ {
		for range min(free[node].CPUs, job.Ranks-len(nodes)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (p *placer) plan(job *coscheduler.Job, free []placement.Resources) []int {
	pool := placement.Pool{Fabric: p.fabric, Nodes: make([]placement.NodeState, len(free))}
	for i, node := range p.sim.Network.Nodes() {
		pool.Nodes[i].Taken.CPUs = node.CPUs - free[i].CPUs
	}
	matrix, err := p.sim.jobs[job.ID].Trace.Traffic()
	var planned *placement.Placement
	if err == nil {
		planned, err = placement.Place(p.ctx, pool, placement.Request{Traffic: matrix, Seed: p.sim.Seed})
	}
	if err != nil {
		p.sim.fail(err)
		return nil
	}
	return planned.Nodes
}
