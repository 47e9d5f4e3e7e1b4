package solve

import (
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/choose"
	"github.com/huddle-sched/huddle/placement/internal/mapping"
	"github.com/huddle-sched/huddle/placement/internal/topology"
	"math/rand/v2"
)

const (
	// A quick plan keeps a size of share for each detailShare ranks, within these limits.
	detailShare = 4
	leastDetail = 16
	mostDetail  = 64
	// rung is each limit on the links against the busiest link of the plan before.
	rung     = 0.75
	maxRungs = 10
	// quickRefinements and thoroughRefinements halve the gap to the first limit that failed.
	quickRefinements    = 1
	thoroughRefinements = 4
	// A job of up to smallJob ranks is constructed without multilevel cuts.
	smallJob = 128
)

func (s *solver) quickDetail() int32 {
	return int32(min(max(s.Shape.Ranks/detailShare, leastDetail), mostDetail))
}

// construct gives an attempt its first placement.
func (s *solver) construct(a *attempt) {
	plans := []choose.Plan{a.first}
	if !s.ByTotal {
		planner := choose.NewPlanner(s.demand, a.site)
		plans = ladder(planner, a.first, choose.Options{Detail: s.quickDetail(), Top: s.surroundings(a)}, quickRefinements)
		planner.Close()
	}
	var hosts []topology.Host
	for _, plan := range plans {
		poured := s.price(s.meter, s.pour(plan.Hosts))
		if hosts == nil || s.compare(poured, a.best) < 0 {
			a.best, hosts = poured, plan.Hosts
		}
	}
	if s.atBound(a.best) || len(hosts) == 1 {
		return
	}
	var style mapping.Style
	if s.Shape.Ranks > smallJob {
		style = mapping.Style{Tries: 1, Random: rand.New(rand.NewPCG(s.Seed, 0))}
	}
	s.offer(a, s.price(s.meter, s.split(hosts, style)))
}

// atBound reports whether nothing can beat the candidate on the objective.
func (s *solver) atBound(c candidate) bool { return !c.broken && !s.Gains(s.bound, c.cost) }

// surroundings returns the lowest switch above the first plan that has two hosts for each rank, or the root.
func (s *solver) surroundings(a *attempt) int32 {
	top := a.first.Top
	for at := &a.site.Switches[top]; int(at.End-at.First) < 3*s.Shape.Ranks/2 && at.Parent != topology.None; at = &a.site.Switches[top] {
		top = at.Parent
	}
	return top
}

// ladder returns first, and plans that spread the job to make its busiest link ever less busy.
func ladder(planner *choose.Planner, first choose.Plan, options choose.Options, refinements int) []choose.Plan {
	plans := []choose.Plan{first}
	reached, failed := first.Busiest, 0.0
	for rungs := 0; reached > 0 && rungs < maxRungs && refinements >= 0; rungs++ {
		options.Limit = reached * rung
		if failed > 0 {
			options.Limit = (reached + failed) / 2
		}
		plan := planner.Plan(options)
		if plan.Busiest < reached {
			plans, reached = append(plans, plan), plan.Busiest
		}
		if plan.Busiest > options.Limit {
			failed = options.Limit
		}
		if failed > 0 {
			refinements--
		}
	}
	return plans
}

// pour fills the hosts along the job's order.
func (s *solver) pour(hosts []topology.Host) []int32 {
	if s.structure == nil {
		return mapping.Pour(s.inOrder, hosts)
	}
	return mapping.Pour(s.structure.Order, hosts)
}

// split maps the ranks onto the hosts by cutting the job's graph.
func (s *solver) split(hosts []topology.Host, style mapping.Style) []int32 {
	if s.structure != nil {
		return s.structure.Split(s.ctx, s.Steered.Site(hosts), style)
	}
	// Contiguous ranks move as blocks, if all hosts but the last are to hold as many.
	size, last := hosts[0].Slots, hosts[len(hosts)-1]
	if last.Slots > size || slices.ContainsFunc(hosts[:len(hosts)-1], func(h topology.Host) bool { return h.Slots != size }) {
		return s.pour(hosts)
	}
	single := slices.Clone(hosts)
	for i := range single {
		single[i].Slots = 1
	}
	blocks := mapping.Analyse(s.Job.Sketch.Blocks(size), s.demand.Typical).Split(s.ctx, s.Steered.Site(single), style)
	if last.Slots < size {
		blocks[slices.Index(blocks, last.Node)], blocks[len(blocks)-1] = blocks[len(blocks)-1], last.Node
	}
	nodes := make([]int32, s.Shape.Ranks)
	for rank := range nodes {
		nodes[rank] = blocks[rank/int(size)]
	}
	return nodes
}
