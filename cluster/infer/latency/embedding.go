package latency

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// An embedding works in units of the median sample.
const (
	axes   = 5
	epochs = 150
	// The pull of a sample falls from firstRate to lastRate over the epochs.
	firstRate, lastRate = 0.3, 0.002
	// nearBias weighs samples between absolute error, at 0, and relative error, at 1.
	nearBias = 0.75
	// smoothError is the relative error below which the pull fades.
	smoothError = 0.05
	// heightShare of each move goes to the heights, and the rest to the coordinates.
	heightShare = 0.3
	startSpread = 0.1
)

type coordinates [axes]float64

func (c *coordinates) distance(other *coordinates) float64 {
	return math.Sqrt(square(c[0]-other[0]) + square(c[1]-other[1]) + square(c[2]-other[2]) + square(c[3]-other[3]) + square(c[4]-other[4]))
}

type point struct {
	at     coordinates
	height float64
}

// embedding has a point for each node, with the distance of cluster.Position.
type embedding []point

func (e embedding) between(a, b int) float64 {
	return e[a].at.distance(&e[b].at) + e[a].height + e[b].height
}

// spring is an edge as the embedding feels it.
type spring struct {
	edge
	strength float64
}

// embed minimises absolute error by stochastic descent. Its large early steps
// shake the points out of poor minima, so a random start will do.
func embed(nodes int, edges []edge, seed uint64) embedding {
	random := rand.New(rand.NewPCG(seed, 0))
	e := make(embedding, nodes)
	springs := make([]spring, len(edges))
	for i, sample := range edges {
		springs[i] = spring{sample, math.Pow(sample.latency, -nearBias)}
	}
	for node, incident := range incidence(nodes, edges) {
		// A node without samples stays in the middle, a usual latency from the rest.
		e[node].height = 0.5
		for axis := range axes {
			e[node].at[axis] = startSpread * random.NormFloat64()
		}
		if len(incident) > 0 {
			e[node].height = edges[slices.MinFunc(incident, func(i, j int) int { return compareLatency(edges[i], edges[j]) })].latency / 2
		}
	}
	// The first steps must be able to carry the farthest nodes to their places.
	first := max(firstRate, math.Pow(quantile(latenciesOf(edges), 0.99), 1+nearBias)/epochs)
	for epoch := range epochs {
		rate := first * math.Pow(lastRate/first, float64(epoch)/(epochs-1))
		random.Shuffle(len(springs), func(i, j int) { springs[i], springs[j] = springs[j], springs[i] })
		for i := range springs {
			e.relax(&springs[i], rate)
		}
		e.shrink(rate)
	}
	return e
}

func (e embedding) relax(s *spring, rate float64) {
	a, b := &e[s.a], &e[s.b]
	gap := a.at.distance(&b.at)
	err := s.latency - gap - a.height - b.height
	move := err / 2 * min(1, rate*s.strength/(math.Abs(err)+smoothError*s.latency))
	a.height, b.height = max(a.height+heightShare*move, 0), max(b.height+heightShare*move, 0)
	if gap == 0 {
		return
	}
	stretch := (1 - heightShare) * move / gap
	for axis := range axes {
		shift := (a.at[axis] - b.at[axis]) * stretch
		a.at[axis] += shift
		b.at[axis] -= shift
	}
}

// shrink draws points gently to the middle, so that no axis is used without need.
func (e embedding) shrink(rate float64) {
	const mostShrinkage = 0.5
	for node := range e {
		at := &e[node].at
		factor := 1 - min(mostShrinkage, rate/(1+dot(at[:], at[:])))
		for axis := range at {
			at[axis] *= factor
		}
	}
}

func (e embedding) positions(unit float64) []cluster.Position {
	positions := make([]cluster.Position, len(e))
	for node, p := range e {
		positions[node] = cluster.Position{Coordinates: make([]float64, axes), Height: cluster.Microseconds(min(unit*p.height, longest))}
		for axis, value := range p.at {
			positions[node].Coordinates[axis] = min(max(unit*value, -longest), longest)
		}
	}
	return positions
}
