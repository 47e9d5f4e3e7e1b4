package solve

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/anneal"
	"github.com/huddle-sched/huddle/placement/internal/choose"
	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/mapping"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// fixedWork is the default search, in about nanoseconds of one core.
	fixedWork int64 = 120_000_000
	// startShare of the search goes to more constructions.
	startShare       = 0.2
	maxStarts        = 48
	maxWidth         = 32
	runSweeps  int64 = 300
	heat             = 0.3
)

// sweepWork is about the work of proposing a move for each rank.
func (s *solver) sweepWork() int64 {
	work := int64(s.Shape.Ranks)*40 + int64(len(s.Job.Sketch.Arcs))*3
	if !s.ByTotal {
		work *= 3
	}
	return work
}

// search improves on an attempt's construction.
func (s *solver) search(a *attempt) {
	if s.atBound(a.best) {
		return
	}
	plan := newSchedule(s.ctx, s.Budget, min(fixedWork, s.sweepWork()*runSweeps*64))
	if plan.over() {
		return
	}
	field := s.starts(a, plan)
	s.offer(a, field[0])
	site := s.arenaSite(a, field)
	if site == nil || plan.over() {
		return
	}
	rules := anneal.Rules{FixedShares: s.Shape.PerNode > 0 || s.Job.Uniform.Bytes+s.Job.Uniform.Messages > 0, Contiguous: s.Shape.Contiguous}
	arena := anneal.NewArena(s.Job.Sketch, site, field[0].nodes, rules, s.ByTotal)

	// Successive halving: many short runs, then ever fewer and longer ones from the best.
	rounds := 2
	for width := plan.streams; width < maxWidth && int64(2*width*(rounds+1))*runSweeps*s.sweepWork() < plan.work; width *= 2 {
		rounds++
	}
	for round := rounds; round > 0 && !plan.over() && !s.atBound(a.best); round-- {
		results := make([]candidate, plan.streams<<max(round-2, 0))
		plan.stage(1/float64(round), len(results), func(task int, pace anneal.Pace) {
			start := field[task%len(field)]
			h := heat
			if task%2 == 1 {
				h *= 0.5
			}
			run := anneal.Run{Start: start.nodes, Heat: h, Seed: s.Seed, Stream: uint64(round<<16 + task), Pace: pace}
			results[task] = s.price(cost.NewMeter(s.Job, s.Plain), arena.Anneal(run))
		})
		field = s.rank(results)
		if len(field) == 0 {
			return
		}
		s.offer(a, field[0])
	}
}

// rank sorts candidates, best first, without those that are missing or cost the same as another.
func (s *solver) rank(field []candidate) []candidate {
	field = slices.DeleteFunc(field, func(c candidate) bool { return c.nodes == nil })
	slices.SortStableFunc(field, s.compare)
	return slices.CompactFunc(field, func(a, b candidate) bool { return s.compare(a, b) == 0 })
}

// starts returns varied constructions, best first.
func (s *solver) starts(a *attempt, plan *schedule) []candidate {
	const splitWorkPerArc, splitWorkPerRank = 6, 60
	levels := int64(bits.Len(uint(len(a.first.Hosts))))
	splitWork := levels*(int64(len(s.Job.Sketch.Arcs))*splitWorkPerArc+int64(s.Shape.Ranks)*splitWorkPerRank)*3 + int64(len(a.Hosts))*1000
	count := int(min(int64(float64(plan.work)*startShare)/splitWork, int64(maxStarts)))
	if count == 0 {
		return []candidate{a.best}
	}
	planner := choose.NewPlanner(s.demand, a.site)
	options := choose.Options{Detail: int32(mostDetail)}
	plans := []choose.Plan{planner.Plan(options)}
	if !s.ByTotal {
		plans = ladder(planner, plans[0], options, thoroughRefinements)
		slices.Reverse(plans)
	}
	planner.Close()
	field := make([]candidate, count)
	plan.stage(startShare, count, func(task int, _ anneal.Pace) {
		rng := rand.New(rand.NewPCG(s.Seed, uint64(task+1)))
		chosen, variant := plans[task%len(plans)], task/len(plans)
		if variant%2 == 1 {
			planner := choose.NewPlanner(s.demand, a.site)
			varied := options
			varied.Random = rng
			if !s.ByTotal {
				varied.Limit = chosen.Busiest * (1 + tolerance)
			}
			chosen = planner.Plan(varied)
			planner.Close()
		}
		style := mapping.Style{Tries: 2, Fresh: variant%4 == 2, BytesOnly: !s.ByTotal && rng.IntN(2) == 0, Random: rng}
		field[task] = s.price(cost.NewMeter(s.Job, s.Plain), s.split(chosen.Hosts, style))
	})
	return s.rank(append(field, a.best))
}

// arenaSite returns the hosts that annealing may use: all of the scope or, if that
// is too wide, those beside the field's. It is nil if even they are too many.
func (s *solver) arenaSite(a *attempt, field []candidate) *topology.Site {
	t := s.Steered
	limit, group := anneal.MaxGroups, func(node int32) int32 { return t.Parent[node] }
	if !t.IsTree() {
		limit, group = anneal.MaxPairHosts, func(node int32) int32 { return node }
	}
	const comfortable = 256
	groups := map[int32]bool{}
	for _, host := range a.Hosts {
		groups[group(host.Node)] = true
	}
	if len(groups) <= comfortable {
		return a.site
	}
	clear(groups)
	for _, c := range field {
		for _, node := range c.nodes {
			groups[group(node)] = true
		}
	}
	if len(groups) > limit {
		return nil
	}
	return t.Site(slices.DeleteFunc(slices.Clone(a.Hosts), func(host topology.Host) bool { return !groups[group(host.Node)] }))
}
