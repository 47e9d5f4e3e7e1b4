package solve

import (
	"cmp"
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
	// startShare of the search goes to at most maxStarts more constructions.
	startShare = 0.25
	maxStarts  = 48
	// The work of a start: for each level of bisection, and for planning.
	startWorkPerArc    = 24
	startWorkPerRank   = 240
	startWorkPerHost   = 500
	startWorkPerSwitch = 4000
	// Up to maxRivals other subtrees are tried, if they cost at most rivalFactor times the best.
	maxRivals   = 3
	rivalFactor = 1.4
	// leeway is how far one plan doubts the profile's figures for switches.
	leeway = 0.5
	// One varied start for time in slabOdds is cut into slabs.
	slabOdds = 4
)

// starts returns varied constructions. The best from each promising plan come
// first, since a plan shows its worth only after annealing.
func (s *solver) starts(a *attempt, work *schedule) []candidate {
	levels := int64(bits.Len(uint(len(a.first.Hosts))))
	each := levels*(int64(len(s.Job.Sketch.Arcs))*startWorkPerArc+int64(s.Shape.Ranks)*startWorkPerRank) +
		int64(len(a.Hosts))*startWorkPerHost + int64(len(a.site.Switches))*startWorkPerSwitch
	count := int(min(int64(float64(work.left)*startShare)/each, maxStarts))
	if count == 0 {
		return []candidate{a.best}
	}
	plans, results := s.variedPlans(a), make([]candidate, count)
	work.stage(startShare, count, func(task int, _ anneal.Pace) {
		nodes := s.vary(a, plans[task%len(plans)], task/len(plans), rand.New(rand.NewPCG(s.Seed, uint64(task+1))))
		results[task] = s.price(cost.NewMeter(s.Job, s.Plain), nodes)
	})
	families := make([][]candidate, len(plans))
	for task, c := range results {
		families[task%len(plans)] = append(families[task%len(plans)], c)
	}
	leaders, rest := []candidate{a.best}, []candidate{}
	for _, family := range families {
		if family = s.rank(family); len(family) > 0 {
			leaders, rest = append(leaders, family[0]), append(rest, family[1:]...)
		}
	}
	leaders = s.rank(leaders)
	for len(leaders) > 1 && s.objective(leaders[len(leaders)-1].cost) > rivalFactor*s.objective(leaders[0].cost) {
		leaders, rest = leaders[:len(leaders)-1], append(rest, leaders[len(leaders)-1])
	}
	return append(leaders, s.rank(rest)...)
}

// vary constructs a placement from a plan: as it stands at first, and then in turn
// from disturbed costs and without the order's help.
func (s *solver) vary(a *attempt, plan choose.Plan, variant int, rng *rand.Rand) []int32 {
	if variant%2 == 1 {
		planner := choose.NewPlanner(s.demand, a.site)
		defer planner.Close()
		plan.Options.Random = rng
		plan = planner.Plan(plan.Options)
	}
	style := mapping.Style{Tries: s.temperament().cutTries, Fresh: variant%4 == 2, Random: rng, Stop: s.stopped}
	if !s.ByTotal {
		style.BytesOnly, style.Slabs = rng.IntN(2) == 0, variant > 0 && rng.IntN(slabOdds) == 0
	}
	if variant == 0 {
		if tiled := s.tile(plan.Hosts, style); tiled != nil {
			return tiled
		}
	}
	return s.split(plan.Hosts, style)
}

// variedPlans returns different choices of hosts, the likeliest first.
func (s *solver) variedPlans(a *attempt) []choose.Plan {
	planner := choose.NewPlanner(s.demand, a.site)
	defer planner.Close()
	best := planner.Plan(choose.Options{Detail: mostDetail})
	plans := []choose.Plan{best}
	if !s.ByTotal {
		plans = ladder(planner, best, best.Options, thoroughRefinements, s.stopped)
		slices.Reverse(plans)
		doubting := choose.Options{Detail: mostDetail, Leeway: leeway}
		thinner := ladder(planner, planner.Plan(doubting), doubting, quickRefinements, s.stopped)
		plans = slices.Insert(plans, 1, thinner[len(thinner)-1])
	}
	var distinct []choose.Plan
	for _, plan := range append(plans, s.rivals(a, planner, best)...) {
		if !slices.ContainsFunc(distinct, func(other choose.Plan) bool { return slices.Equal(other.Hosts, plan.Hosts) }) {
			distinct = append(distinct, plan)
		}
	}
	return distinct
}

// rivals returns the best plans that lie wholly in other subtrees than best.
func (s *solver) rivals(a *attempt, planner *choose.Planner, best choose.Plan) (rivals []choose.Plan) {
	switches := a.site.Switches
	for own := best.Top; switches[own].Parent != topology.None; own = switches[own].Parent {
		for _, sibling := range switches[switches[own].Parent].Children {
			if sibling == own || !s.Shape.Fits(a.Hosts[switches[sibling].First:switches[sibling].End]) || s.stopped() {
				continue
			}
			if rival := planner.Plan(choose.Options{Detail: mostDetail, Top: sibling}); rival.Cost <= best.Cost*rivalFactor {
				rivals = append(rivals, rival)
			}
		}
	}
	slices.SortStableFunc(rivals, func(a, b choose.Plan) int { return cmp.Compare(a.Cost, b.Cost) })
	return rivals[:min(len(rivals), maxRivals)]
}
