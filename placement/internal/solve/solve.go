package solve

import (
	"cmp"
	"context"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/choose"
	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/exact"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/mapping"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// unmetFactor is how much cheaper a placement must be to be worth breaking a preference.
	unmetFactor = 1.25
	// maxScopes bounds the scopes in which a placement is constructed, for each number of preferences unmet.
	maxScopes = 3
	// typicalSamples is how many paths are averaged into a typical one.
	typicalSamples = 8
)

// candidate is a placement, priced on the steered topology.
type candidate struct {
	nodes []int32
	cost  cost.Cost
	// broken is set if ranks that talk are on an unreachable pair.
	broken bool
}

// attempt is the work on one scope.
type attempt struct {
	Scope
	site *topology.Site
	// first is the plan for the least total.
	first choose.Plan
	best  candidate
	// optimal is set when best is proven.
	optimal bool
}

type solver struct {
	*Problem
	ctx    context.Context
	meter  *cost.Meter
	bound  cost.Cost
	demand choose.Demand
	// structure is nil when ranks must be contiguous.
	structure *mapping.Structure
	inOrder   []int32
}

// IsExact reports whether the job is small enough on these hosts for every placement to be tried.
func IsExact(shape Shape, hosts []topology.Host) bool {
	return shape.Ranks <= exact.Max && len(hosts) <= exact.Max
}

// Solve returns the best placement that it finds. The answer is meaningless if ctx ends.
func Solve(ctx context.Context, p *Problem) Answer {
	s := newSolver(ctx, p)
	attempts := s.shortlist()
	for _, a := range attempts {
		s.construct(a)
		if IsExact(s.Shape, a.Hosts) && (s.searches() || a.best.broken) {
			s.prove(a)
		}
	}
	// The first of equals wins, and the shortlist has the tightest fit first.
	chosen := slices.MinFunc(attempts, func(a, b *attempt) int { return s.compare(a.handicapped(), b.handicapped()) })
	if !chosen.optimal {
		if s.searches() || chosen.best.broken {
			s.search(chosen)
		}
		s.tidy(chosen)
	}
	return s.answer(chosen)
}

func newSolver(ctx context.Context, p *Problem) *solver {
	s := &solver{Problem: p, ctx: ctx, meter: cost.NewMeter(p.Job, p.Plain), inOrder: job.Sequence(p.Job.Ranks)}
	s.bound = cost.Bound(p.Job, p.Plain, p.Domains)
	s.demand = choose.Demand{PerNode: int32(p.Shape.PerNode), Typical: typicalPath(p.Steered, p.Domains[0])}
	if p.Shape.Contiguous {
		s.demand.Profile = choose.NewProfile(p.Job, s.inOrder, []int32{0})
		return s
	}
	s.structure = mapping.Analyse(p.Job.Sketch, s.demand.Typical)
	s.demand.Profile = choose.NewProfile(p.Job, s.structure.Order, s.structure.Starts)
	return s
}

// typicalPath averages the latency between some neighbouring hosts, and takes their best bandwidth.
func typicalPath(t *topology.Topology, hosts []topology.Host) (typical topology.Link) {
	for i := range typicalSamples {
		at := i * len(hosts) / typicalSamples
		path := t.Path(hosts[at].Node, hosts[(at+1)%len(hosts)].Node)
		typical.Latency += float64(path.Latency / typicalSamples)
		if typical.PerByte == 0 || path.PerByte < typical.PerByte {
			typical.PerByte = path.PerByte
		}
	}
	return typical
}

func (s *solver) searches() bool { return s.Budget == nil || s.Budget.Limit > 0 }

func (s *solver) cancelled() bool { return s.ctx.Err() != nil }

// stopped reports whether the search must end now.
func (s *solver) stopped() bool {
	return s.cancelled() || s.Budget != nil && s.Budget.Limit > 0 && s.Budget.Elapsed() >= s.Budget.Limit
}

// shortlist returns the scopes worth a construction, the most promising first.
func (s *solver) shortlist() []*attempt {
	attempts := make([]*attempt, len(s.Scopes))
	for i, scope := range s.Scopes {
		a := &attempt{Scope: scope, site: s.Steered.Site(scope.Hosts)}
		planner := choose.NewPlanner(s.demand, a.site)
		a.first, attempts[i] = planner.Plan(choose.Options{Detail: s.quickDetail()}), a
		planner.Close()
	}
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(a.Unmet, b.Unmet), cmp.Compare(a.first.Cost, b.first.Cost))
	})
	var kept []*attempt
	for i, a := range attempts {
		if i < maxScopes || attempts[i-maxScopes].Unmet != a.Unmet || len(s.Plain.Order) <= exact.Max {
			kept = append(kept, a)
		}
	}
	return kept
}

func (a *attempt) handicapped() candidate {
	c := a.best
	for range a.Unmet {
		c.cost = cost.Cost{Time: c.cost.Time * unmetFactor, Total: c.cost.Total * unmetFactor}
	}
	return c
}

func (s *solver) price(meter *cost.Meter, nodes []int32) candidate {
	return candidate{nodes: nodes, cost: meter.Price(s.Steered, nodes), broken: cost.Broken(s.Job, s.Plain, nodes)}
}

// compare is negative when a is the better candidate.
func (s *solver) compare(a, b candidate) int {
	switch {
	case a.broken != b.broken && b.broken, a.broken == b.broken && s.better(a.cost, b.cost):
		return -1
	case a.broken != b.broken, s.better(b.cost, a.cost):
		return 1
	}
	return 0
}

func (s *solver) offer(a *attempt, c candidate) {
	if a.best.nodes == nil || s.compare(c, a.best) < 0 {
		a.best = c
	}
}

func (s *solver) prove(a *attempt) {
	problem := exact.Problem{
		Graph: s.Job.Flows, Site: a.site, PerNode: s.Shape.PerNode, Contiguous: s.Shape.Contiguous, Better: s.better, Stop: s.stopped,
	}
	incumbent := a.best.nodes
	if a.best.broken { // whether the job fits at all must not depend on the budget
		incumbent, problem.Stop = nil, s.cancelled
	}
	if nodes := exact.Solve(problem, incumbent, a.best.cost); nodes != nil {
		a.best = s.price(s.meter, nodes)
	}
	a.optimal = !problem.Stop()
}

// answer holds the chosen placement against the baseline, on the plain topology.
func (s *solver) answer(chosen *attempt) Answer {
	answer := Answer{Bound: s.bound, Meter: s.meter}
	found := chosen.best.cost
	if !chosen.best.broken {
		answer.Nodes = chosen.best.nodes
		if s.Steered != s.Plain {
			found = s.meter.Price(s.Plain, answer.Nodes)
		}
	}
	answer.Baseline, answer.BaselineNodes = found, answer.Nodes
	if baseline := s.Baseline(nil); baseline != nil {
		answer.Baseline = s.meter.Price(s.Plain, baseline)
		if chosen.Narrowed && answer.Nodes != nil {
			// A preference that the answer keeps binds the baseline too.
			if narrowed := s.Baseline(chosen.Hosts); narrowed != nil {
				baseline, answer.Baseline = narrowed, s.meter.Price(s.Plain, narrowed)
			}
		}
		if answer.BaselineNodes = baseline; answer.Nodes == nil || s.better(answer.Baseline, found) {
			answer.Nodes = baseline
		}
	}
	if chosen.optimal && len(s.Scopes) == 1 && s.Steered == s.Plain {
		if s.ByTotal {
			answer.Bound.Total = found.Total
		} else {
			answer.Bound.Time = found.Time
		}
	}
	return answer
}
