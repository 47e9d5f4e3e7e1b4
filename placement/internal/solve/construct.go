package solve

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/choose"
	"github.com/huddle-sched/huddle/placement/internal/mapping"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// A quick plan keeps a size of share for each detailShare ranks, within these limits.
	detailShare = 4
	leastDetail = 16
	mostDetail  = 64
	// rung is each limit on the links, against the busiest link of the plan before.
	rung     = 0.75
	maxRungs = 10
	// Once a limit has failed, the gap to it is halved this many times.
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
		plans = ladder(planner, a.first, choose.Options{Detail: s.quickDetail(), Top: s.surroundings(a)}, quickRefinements, s.cancelled)
		planner.Close()
	}
	// Pouring is cheap enough to tell which plan deserves to be cut properly.
	var hosts []topology.Host
	for _, plan := range plans {
		poured := s.price(s.meter, s.pour(plan.Hosts))
		if hosts == nil || s.compare(poured, a.best) < 0 {
			a.best, hosts = poured, plan.Hosts
		}
	}
	if s.atBound(a.best) || len(hosts) == 1 || len(s.Job.Sketch.Arcs) == 0 {
		return
	}
	style := mapping.Style{Stop: s.cancelled}
	if s.Shape.Ranks > smallJob {
		style.Tries, style.Random = 1, rand.New(rand.NewPCG(s.Seed, 0))
	}
	s.offer(a, s.price(s.meter, s.split(hosts, style)))
	if tiled := s.tile(hosts, style); tiled != nil {
		s.offer(a, s.price(s.meter, tiled))
	}
}

// atBound reports whether nothing can beat the candidate on the objective.
func (s *solver) atBound(c candidate) bool { return !c.broken && !s.Gains(s.bound, c.cost) }

// surroundings returns the lowest switch above the first plan that has a host for each rank, or the root.
func (s *solver) surroundings(a *attempt) int32 {
	top := a.first.Top
	for at := &a.site.Switches[top]; int(at.End-at.First) < s.Shape.Ranks && at.Parent != topology.None; at = &a.site.Switches[top] {
		top = at.Parent
	}
	return top
}

// ladder returns first, and plans that spread the job to make its busiest link ever less busy.
func ladder(planner *choose.Planner, first choose.Plan, options choose.Options, refinements int, stop func() bool) []choose.Plan {
	plans := []choose.Plan{first}
	reached, failed := first.Busiest, 0.0
	for rungs := 0; reached > 0 && rungs < maxRungs && refinements >= 0 && !stop(); rungs++ {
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
		return s.structure.Split(s.Steered.Site(hosts), style)
	}
	size := blockSize(hosts)
	if size == 0 {
		return s.pour(hosts)
	}
	runs := slices.Clone(s.inOrder)
	for rank := range runs {
		runs[rank] /= size
	}
	return s.splitBlocks(runs, hosts, style)
}

// tile gives each host a box of the job's grid, which halving finds by itself only
// when the ranks are a power of two. It returns nil if it has nothing to add.
func (s *solver) tile(hosts []topology.Host, style mapping.Style) []int32 {
	size := blockSize(hosts)
	if s.structure == nil || size < 2 || bits.OnesCount(uint(s.Shape.Ranks)) == 1 {
		return nil
	}
	if tiles := s.structure.Tiles(size); tiles != nil {
		return s.splitBlocks(tiles, hosts, style)
	}
	return nil
}

// blockSize returns the ranks on each host, the last of which may have fewer, or 0 if they differ.
func blockSize(hosts []topology.Host) int32 {
	size, last := hosts[0].Slots, len(hosts)-1
	if hosts[last].Slots > size || slices.ContainsFunc(hosts[:last], func(h topology.Host) bool { return h.Slots != size }) {
		return 0
	}
	return size
}

// splitBlocks maps a block of ranks to each host, and overwrites each rank's block with its node.
func (s *solver) splitBlocks(blockOf []int32, hosts []topology.Host, style mapping.Style) []int32 {
	single := slices.Clone(hosts)
	for i := range single {
		single[i].Slots = 1
	}
	nodes := mapping.Analyse(s.Job.Sketch.Contract(blockOf, len(hosts)), s.demand.Typical).Split(s.Steered.Site(single), style)
	if last := len(hosts) - 1; hosts[last].Slots < hosts[0].Slots { // the short block and its host belong together
		nodes[slices.Index(nodes, hosts[last].Node)], nodes[last] = nodes[last], hosts[last].Node
	}
	for rank, block := range blockOf {
		blockOf[rank] = nodes[block]
	}
	return blockOf
}
