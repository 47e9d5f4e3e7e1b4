package solve

import (
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/anneal"
	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// The default search, in about nanoseconds of one core, is usualWork: less for a
	// job that mostSweeps exhaust, and up to mostWork for one of very many ranks.
	usualWork        = 250_000_000
	mostWork         = 400_000_000
	mostSweeps       = 50_000
	leastWorkPerRank = 40_000
	// The work of a sweep, in which a move is proposed for each rank.
	sweepWorkPerRank = 40
	sweepWorkPerArc  = 3
	// maxWidth bounds the runs of the first round.
	maxWidth = 32
	// patience is the rounds in a row without gain after which the default search ends.
	patience = 2
	// comfortableHosts is how many hosts annealing roams over when the job needs fewer.
	comfortableHosts = 256
)

// heatSpread varies the heat from run to run, since the best one differs between jobs.
var heatSpread = [...]float64{1, 0.4, 1.5, 0.6}

// temperament is how the search differs between the objectives.
type temperament struct {
	heat float64
	// sweepFactor scales the work of a sweep, and leastSweeps is the shortest useful run.
	sweepFactor, leastSweeps int64
	// cutTries is the multilevel cuts at each bisection of a start.
	cutTries int
}

func (s *solver) temperament() temperament {
	if s.ByTotal {
		return temperament{heat: 0.4, sweepFactor: 1, leastSweeps: 200, cutTries: 2}
	}
	// A start says little of its time after annealing, so it pays to try many, briefly.
	return temperament{heat: 0.1, sweepFactor: 3, leastSweeps: 30, cutTries: 1}
}

// search improves on an attempt's construction.
func (s *solver) search(a *attempt) {
	if s.atBound(a.best) || s.stopped() {
		return
	}
	temper, ranks := s.temperament(), int64(s.Shape.Ranks)
	sweep := temper.sweepFactor * (ranks*sweepWorkPerRank + int64(len(s.Job.Sketch.Arcs))*sweepWorkPerArc)
	work := newSchedule(s.ctx, s.Budget, max(min(usualWork, sweep*mostSweeps), min(mostWork, ranks*leastWorkPerRank)))
	field := s.starts(a, work)
	s.offer(a, field[0])
	if s.stopped() || len(s.Job.Sketch.Arcs) == 0 {
		return
	}
	// The sketch leaves uniform traffic out, which only equal shares keep at the same cost.
	rules := anneal.Rules{FixedShares: s.Shape.PerNode > 0 || s.Job.Uniform != job.Volume{}, Contiguous: s.Shape.Contiguous}
	arena := anneal.NewArena(s.Job.Sketch, s.arenaSite(a, field), field[0].nodes, rules, s.ByTotal)

	// Successive halving: many short runs, then ever fewer and longer ones from the best.
	rounds, fruitless := 2, 0
	for width := work.streams; width < maxWidth && int64(2*width*(rounds+1))*temper.leastSweeps*sweep < work.left; width *= 2 {
		rounds++
	}
	for round := rounds; round > 0 && !s.stopped() && !s.atBound(a.best); round-- {
		results := make([]candidate, work.streams<<max(round-2, 0))
		work.stage(1/float64(round), len(results), func(task int, pace anneal.Pace) {
			nodes := arena.Anneal(anneal.Run{
				Start: field[task%len(field)].nodes, Heat: temper.heat * heatSpread[(task+task/len(field)+round)%len(heatSpread)],
				Seed: s.Seed, Stream: uint64(task*rounds + round), Pace: pace,
			})
			results[task] = s.price(cost.NewMeter(s.Job, s.Plain), nodes)
		})
		if field = s.rank(append(results, a.best)); s.compare(field[0], a.best) < 0 {
			a.best, fruitless = field[0], 0
		} else if fruitless++; fruitless == patience && s.Budget == nil {
			return
		}
	}
}

// rank sorts candidates, best first, without those that are missing or cost the same as another.
func (s *solver) rank(field []candidate) []candidate {
	field = slices.DeleteFunc(field, func(c candidate) bool { return c.nodes == nil })
	slices.SortStableFunc(field, s.compare)
	return slices.CompactFunc(field, func(a, b candidate) bool { return s.compare(a, b) == 0 })
}

// arenaSite returns the hosts that annealing may use: those of the field, and those
// under ever higher switches above them for as long as they are few.
func (s *solver) arenaSite(a *attempt, field []candidate) *topology.Site {
	if len(a.Hosts) <= comfortableHosts {
		return a.site
	}
	t := s.Steered
	open := make([]bool, len(t.Parent))
	for _, c := range field {
		for _, node := range c.nodes {
			open[node] = true
		}
	}
	openHosts := func() []topology.Host {
		return slices.DeleteFunc(slices.Clone(a.Hosts), func(host topology.Host) bool {
			vertex := host.Node
			for vertex != topology.None && !open[vertex] {
				vertex = t.Parent[vertex]
			}
			return vertex == topology.None
		})
	}
	hosts := openHosts()
	for limit := max(2*len(hosts), comfortableHosts); len(hosts) < len(a.Hosts); limit = comfortableHosts {
		for vertex, isOpen := range slices.Clone(open) {
			if parent := t.Parent[vertex]; isOpen && parent != topology.None {
				open[parent] = true
			}
		}
		wider := openHosts()
		if len(wider) > limit {
			break
		}
		hosts = wider
	}
	return t.Site(hosts)
}
