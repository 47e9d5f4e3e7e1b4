package partition

import (
	"math/rand/v2"
	"slices"
)

const (
	// Coarsening stops at coarsestVertices, from which growthSeeds sides are grown.
	coarsestVertices = 24
	growthSeeds      = 3
	// A pass gives up after a run of moves without gain, as long as this share of the vertices.
	patienceShare = 8
	leastPatience = 4
	mostPatience  = 100
	maxPasses     = 6
)

// Bisect writes each vertex's side, 0 or 1, so that side 0 holds target ranks and
// the cut, which it returns, is light. It is multilevel, and differs with rng.
func (w *Workspace) Bisect(g *Graph, target int32, side []int32, rng *rand.Rand) int64 {
	defer w.Release(w.Mark())
	var ranks int32
	for _, size := range g.Size {
		ranks += size
	}
	maxSize := max(1, min(2*ranks/coarsestVertices, target, ranks-target))
	if g.vertices() > coarsestVertices {
		if l := w.coarsen(g, maxSize, rng); l.graph.vertices()*stalledShare*2 < g.vertices()*(stalledShare*2-1) {
			coarseSide := w.Ints(l.graph.vertices())
			w.Bisect(&l.graph, target, coarseSide, rng)
			for vertex := range side {
				side[vertex] = coarseSide[l.coarse[vertex]]
			}
			return w.Refine(g, target, side)
		}
	}
	best, grown := int64(-1), w.Ints(len(side))
	for range min(growthSeeds, len(side)/2) {
		// Refine grows whichever side is short of its size, here from one vertex.
		small := int32(0)
		if 2*target > ranks {
			small = 1
		}
		for vertex := range grown {
			grown[vertex] = 1 - small
		}
		grown[rng.IntN(len(grown))] = small
		if cut := w.Refine(g, target, grown); best < 0 || cut < best {
			best = cut
			copy(side, grown)
		}
	}
	return best
}

// refiner is the state of Fiduccia and Mattheyses' method.
type refiner struct {
	graph  *Graph
	queues *[2]queue
	side   []int32
	// gain is what moving a vertex would take off the cut, and degree is its edges' weight.
	gain, degree []int32
	// movedIn is the latest pass, from 1, that moved each vertex.
	movedIn, moves []int32
	cut            int64
	// excess is side 0's size over its target, and may be up to slack either way.
	excess, slack int32
}

// Refine moves vertices between the sides until side 0 holds target ranks, within
// less than the largest vertex, and the cut, which it returns, stops falling.
func (w *Workspace) Refine(g *Graph, target int32, side []int32) int64 {
	defer w.Release(w.Mark())
	count := len(side)
	r := refiner{
		graph: g, queues: &w.queues, side: side, excess: -target, slack: slices.Max(g.Size) - 1,
		gain: w.Ints(count), degree: w.Ints(count), movedIn: w.Ints(count), moves: w.Ints(count),
	}
	index := w.Ints(count)
	w.queues[0].index, w.queues[1].index = index, index
	for vertex, own := range side {
		var across, degree int32
		peers, weights := g.edges(int32(vertex))
		for i, peer := range peers {
			degree += weights[i]
			across += weights[i] * (own ^ side[peer])
		}
		r.gain[vertex], r.degree[vertex] = 2*across-degree, degree
		r.cut += int64(across * own)
		r.excess += g.Size[vertex] * (1 - own)
	}
	for pass := int32(1); pass <= maxPasses && r.pass(pass); pass++ {
		continue
	}
	return r.cut
}

func (r *refiner) imbalance() int32 { return max(r.excess-r.slack, -r.excess-r.slack, 0) }

// pass moves each vertex at most once, best gain first, and keeps the best prefix
// of those moves. It reports whether there is one.
func (r *refiner) pass(pass int32) bool {
	for vertex, gain := range r.gain {
		if gain > -r.degree[vertex] || gain == 0 {
			r.queues[r.side[vertex]].set(int32(vertex), gain)
		}
	}
	patience := min(max(len(r.side)/patienceShare, leastPatience), mostPatience)
	moves, kept := r.moves[:0], 0
	bestImbalance, bestCut := r.imbalance(), r.cut
	for len(moves)-kept < patience {
		from := r.nextSide()
		if r.queues[from].empty() && bestImbalance > 0 {
			r.queueAll(from, pass)
		}
		if r.queues[from].empty() {
			break
		}
		vertex := r.queues[from].pop()
		r.movedIn[vertex], moves = pass, append(moves, vertex)
		r.flip(vertex)
		peers, _ := r.graph.edges(vertex)
		for _, peer := range peers {
			if r.movedIn[peer] != pass {
				r.queues[r.side[peer]].set(peer, r.gain[peer])
			}
		}
		if imbalance := r.imbalance(); imbalance < bestImbalance || imbalance == bestImbalance && r.cut < bestCut {
			bestImbalance, bestCut, kept = imbalance, r.cut, len(moves)
		}
	}
	for _, vertex := range moves[kept:] {
		r.flip(vertex)
	}
	r.queues[0].reset()
	r.queues[1].reset()
	return kept > 0
}

// nextSide is the side that is too large or, if neither is, has the best move.
func (r *refiner) nextSide() int32 {
	switch {
	case r.excess > r.slack:
		return 0
	case r.excess < -r.slack, r.queues[0].empty():
		return 1
	case r.queues[1].empty() || r.queues[0].entries[0].key > r.queues[1].entries[0].key:
		return 0
	}
	return 1
}

// queueAll lets a side shed vertices although none is on the boundary.
func (r *refiner) queueAll(from, pass int32) {
	for vertex, own := range r.side {
		if own == from && r.movedIn[vertex] != pass {
			r.queues[from].set(int32(vertex), r.gain[vertex])
		}
	}
}

func (r *refiner) flip(vertex int32) {
	from := r.side[vertex]
	r.side[vertex] = 1 - from
	r.excess += r.graph.Size[vertex] * (2*from - 1)
	r.cut -= int64(r.gain[vertex])
	r.gain[vertex] = -r.gain[vertex]
	peers, weights := r.graph.edges(vertex)
	for i, peer := range peers {
		r.gain[peer] += 2 * weights[i] * (1 - 2*(r.side[peer]^from))
	}
}
