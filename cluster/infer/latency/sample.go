// Package latency finds the shape of a network from the latencies of a few
// pairs, predicts the other pairs, and says which to measure next.
package latency

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// Sample is the best figure so far for an unordered pair of nodes.
type Sample struct {
	A, B    int
	Latency cluster.Microseconds
}

const (
	// resolution is the least latency told apart from zero: a nanosecond.
	resolution = 1e-3
	// longest is the greatest latency believed: 1,000 seconds.
	longest = 1e9
)

// edge is a valid sample with a < b. Errors are relative, so its latency is above zero.
type edge struct {
	a, b    int
	latency float64
}

func (e edge) other(node int) int { return e.a + e.b - node }

func isPair(nodes, a, b int) bool { return a != b && min(a, b) >= 0 && max(a, b) < nodes }

// usable drops what cannot be a measurement, keeps the least of repeats, and sorts by pair.
func usable(nodes int, samples []Sample) []Sample {
	kept := make([]Sample, 0, len(samples))
	for _, s := range samples {
		if isPair(nodes, s.A, s.B) && s.Latency >= 0 && s.Latency <= longest {
			kept = append(kept, Sample{min(s.A, s.B), max(s.A, s.B), s.Latency})
		}
	}
	slices.SortFunc(kept, func(x, y Sample) int {
		if order := comparePairs(x, y); order != 0 {
			return order
		}
		return cmp.Compare(x.Latency, y.Latency)
	})
	return slices.CompactFunc(kept, func(x, y Sample) bool { return comparePairs(x, y) == 0 })
}

func comparePairs(x, y Sample) int {
	if x.A != y.A {
		return x.A - y.A
	}
	return x.B - y.B
}

// toEdges reads a zero as "too quick for the clock", so as the least latency that was seen.
func toEdges(samples []Sample) []edge {
	least := math.Inf(1)
	for _, s := range samples {
		if s.Latency >= resolution {
			least = min(least, float64(s.Latency))
		}
	}
	if math.IsInf(least, 1) {
		least = resolution
	}
	edges := make([]edge, len(samples))
	for i, s := range samples {
		edges[i] = edge{s.A, s.B, max(float64(s.Latency), least)}
	}
	return edges
}

func compareLatency(x, y edge) int { return cmp.Compare(x.latency, y.latency) }

// byLatency sorts the edges in place.
func byLatency(edges []edge) []edge {
	slices.SortFunc(edges, compareLatency)
	return edges
}

func latenciesOf(edges []edge) []float64 {
	latencies := make([]float64, len(edges))
	for i, e := range edges {
		latencies[i] = e.latency
	}
	return latencies
}

// incidence lists, for each node, the indexes of its edges.
func incidence(nodes int, edges []edge) [][]int {
	degree := make([]int, nodes)
	for _, e := range edges {
		degree[e.a]++
		degree[e.b]++
	}
	lists, free := make([][]int, nodes), make([]int, 2*len(edges))
	for node, size := range degree {
		lists[node], free = free[:0:size], free[size:]
	}
	for i, e := range edges {
		lists[e.a], lists[e.b] = append(lists[e.a], i), append(lists[e.b], i)
	}
	return lists
}

// thinned copies the edges, leaving out a random share of those between nodes
// with more than wanted. Each node keeps its quickest, which place it best.
func thinned(nodes int, edges []edge, wanted int) []edge {
	const quickest = 8
	random := rand.New(rand.NewPCG(0, 0))
	incident := incidence(nodes, edges)
	seen := make([]int, nodes)
	var kept []edge
	for _, e := range byLatency(slices.Clone(edges)) {
		degree := min(len(incident[e.a]), len(incident[e.b]))
		if min(seen[e.a], seen[e.b]) < quickest || random.IntN(degree) < wanted {
			kept = append(kept, e)
		}
		seen[e.a]++
		seen[e.b]++
	}
	return kept
}
