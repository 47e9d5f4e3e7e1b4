// Package transfer plans many-to-many transfers so that they do not contend: each sending
// and each receiving port carries one at a time, at its path's full rate, within every uplink's capacity.
package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Limits on one plan.
const (
	MaxFlows = 2_000_000
	// MaxBytes bounds the sum of all flows.
	MaxBytes = 1 << 60
)

// Flow is what one node has for another. The flows of one pair add up, and one of no bytes takes no time.
// A flow from a node to itself takes both of its ports, like any other.
type Flow struct {
	Src, Dst string
	Bytes    int64
}

// Piece is a run of a pair's bytes. Its times are in seconds.
type Piece struct {
	Src, Dst      string
	Offset, Bytes int64
	Start, End    float64
}

// Plan is a schedule, in seconds.
type Plan struct {
	Algorithm Algorithm
	Makespan  float64
	// LowerBound is the busiest link's bytes over its capacity.
	LowerBound float64
	// Guarantee, unless zero, is the proven limit of Makespan over LowerBound.
	Guarantee float64
	// Pieces are ordered by their start.
	Pieces []Piece
}

// Algorithm is a way to plan.
type Algorithm string

const (
	// Auto gives the shortest plan that any algorithm finds.
	Auto Algorithm = "auto"
	// Split cuts transfers, so that the busiest port never rests.
	Split Algorithm = "split"
	// Busiest starts first what crosses the busiest link, and of that the shortest.
	Busiest Algorithm = "busiest"
	// LDT starts the longest transfer whose links are free.
	LDT Algorithm = "ldt"
	// PST runs batches, each filled with the longest transfers that fit.
	PST Algorithm = "pst"
	// SDT runs batches of transfers of like length.
	SDT Algorithm = "sdt"
	// Guaranteed runs whichever of LDT, PST and SDT has the best guarantee for the flows.
	Guaranteed Algorithm = "guaranteed"
	// Round marks the plan of a request that was planned with others.
	Round Algorithm = "round"
)

// Algorithms lists those that Schedule takes.
func Algorithms() []Algorithm { return []Algorithm{Auto, Split, Busiest, LDT, PST, SDT, Guaranteed} }

// Schedule plans the flows. A link rests for guard after each piece.
func Schedule(network Network, flows []Flow, algorithm Algorithm, guard time.Duration) (Plan, error) {
	if !slices.Contains(Algorithms(), algorithm) {
		return Plan{}, fmt.Errorf("there is no algorithm %q", algorithm)
	}
	p, err := newProblem(network, []Request{{Flows: flows}}, guard)
	if err != nil {
		return Plan{}, err
	}
	return p.plans(p.solve(algorithm))[0], nil
}

// Check returns the error that planning the flows would.
func Check(network Network, flows []Flow) error {
	_, err := newProblem(network, []Request{{Flows: flows}}, 0)
	return err
}

// schedule is an algorithm's result, ordered by start.
type schedule struct {
	algorithm Algorithm
	cuts      []cut
}

// cut is a piece before it has its offset, with its start in ticks.
type cut struct {
	pair  int32
	bytes int64
	start float64
}

func (p *problem) end(c cut) float64 { return c.start + float64(c.bytes)*p.pairs[c.pair].perByte }

func (p *problem) makespan(s schedule) (latest float64) {
	for _, c := range s.cuts {
		latest = max(latest, p.end(c))
	}
	return latest
}

func (p *problem) solve(algorithm Algorithm) schedule {
	switch algorithm {
	case Auto:
		return p.best()
	case Guaranteed:
		return p.solve(slices.MinFunc([]Algorithm{LDT, PST, SDT}, func(a, b Algorithm) int { return cmp.Compare(p.factor(a), p.factor(b)) }))
	case Split:
		return schedule{Split, p.split()}
	case Busiest:
		return schedule{Busiest, p.list(p.whole(p.busiestFirst()), p.guard, forever)}
	case LDT:
		return schedule{LDT, p.list(p.whole(p.longestFirst()), p.guard, forever)}
	case PST:
		return schedule{PST, p.inTurn(p.firstFit(p.longestFirst()))}
	default:
		return schedule{SDT, p.inTurn(p.colouredClasses())}
	}
}

// best tries the likeliest algorithm first, and the others only if guards or the network leave something to gain.
func (p *problem) best() schedule {
	first := p.solve(p.likeliest())
	if (p.guard == 0 && !p.sharesUplinks() && !p.uneven) || p.makespan(first) <= max(p.bound, p.portBound(p.guard)-p.guard)*(1+tolerance) {
		return first
	}
	// Of equally short plans the earlier is kept, so whole transfers come before split ones.
	candidates := []schedule{{algorithm: Busiest}, {algorithm: LDT}, {algorithm: PST}, {algorithm: SDT}, {algorithm: Split}}
	if p.batchBound() > p.makespan(first)*(1+tolerance) {
		candidates = slices.DeleteFunc(candidates, func(s schedule) bool { return s.algorithm == PST || s.algorithm == SDT })
	}
	var solvers sync.WaitGroup
	for i, candidate := range candidates {
		if candidates[i] = first; candidate.algorithm != first.algorithm {
			solvers.Go(func() { candidates[i] = p.solve(candidate.algorithm) })
		}
	}
	solvers.Wait()
	return slices.MinFunc(candidates, func(a, b schedule) int { return cmp.Compare(p.makespan(a), p.makespan(b)) })
}

// likeliest is the algorithm that most often ends soonest. Both also finish short transfers early.
func (p *problem) likeliest() Algorithm {
	if p.sharesUplinks() {
		return Busiest
	}
	return Split
}

// plans deals a schedule out to the requests.
func (p *problem) plans(s schedule) []Plan {
	plans, counts := make([]Plan, len(p.requests)), make([]int, len(p.requests))
	for _, c := range s.cuts {
		counts[p.pairs[c.pair].request]++
	}
	for i, request := range p.requests {
		plans[i] = Plan{Algorithm: s.algorithm, LowerBound: request.bound * p.tick, Guarantee: p.guarantee(s.algorithm), Pieces: make([]Piece, 0, counts[i])}
	}
	offsets := make([]int64, len(p.pairs))
	for _, c := range s.cuts {
		pair := &p.pairs[c.pair]
		flow, plan := p.requests[pair.request].Flows[pair.flow], &plans[pair.request]
		piece := Piece{Src: flow.Src, Dst: flow.Dst, Offset: offsets[c.pair], Bytes: c.bytes, Start: c.start * p.tick, End: p.end(c) * p.tick}
		offsets[c.pair] += c.bytes
		plan.Pieces, plan.Makespan = append(plan.Pieces, piece), max(plan.Makespan, piece.End)
	}
	return plans
}
