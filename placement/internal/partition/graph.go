// Package partition cuts and orders weighted graphs.
package partition

import "math/rand/v2"

// MaxWeight bounds the sum of a graph's weights, so that gains fit 32 bits.
const MaxWeight = 1 << 29

// Graph lists each edge at both its ends.
type Graph struct {
	// Start[vertex] is where its edges begin in Peer and Weight; a last entry ends them.
	Start, Peer, Weight []int32
	// Size is the ranks that each vertex stands for.
	Size []int32
}

func (g *Graph) vertices() int { return len(g.Size) }

func (g *Graph) edges(vertex int32) (peers, weights []int32) {
	first, end := g.Start[vertex], g.Start[vertex+1]
	return g.Peer[first:end], g.Weight[first:end]
}

// Cut returns the weight of the edges between the two sides.
func (g *Graph) Cut(side []int32) int64 {
	var cut int64
	for vertex, own := range side {
		if own == 0 {
			peers, weights := g.edges(int32(vertex))
			for i, peer := range peers {
				cut += int64(weights[i] * side[peer])
			}
		}
	}
	return cut
}

// Workspace is scratch memory that is handed out and taken back like a stack.
// It is not safe for concurrent use.
type Workspace struct {
	memory []int32
	used   int
	queues [2]queue
}

// Ints returns zeroed scratch, valid until a Release of an earlier Mark.
func (w *Workspace) Ints(count int) []int32 {
	if w.used+count > len(w.memory) {
		// Slices already handed out keep the old memory alive.
		w.memory = make([]int32, 2*(w.used+count))
	}
	w.used += count
	ints := w.memory[w.used-count : w.used : w.used]
	clear(ints)
	return ints
}

// Mark names the present top of the scratch.
func (w *Workspace) Mark() int { return w.used }

// Release takes back all scratch handed out since the mark.
func (w *Workspace) Release(mark int) { w.used = mark }

// NewGraph returns an empty graph in scratch, with room for that many edge ends.
func (w *Workspace) NewGraph(vertices, ends int) Graph {
	return Graph{Start: w.Ints(vertices + 1), Peer: w.Ints(ends)[:0], Weight: w.Ints(ends)[:0], Size: w.Ints(vertices)}
}

// level is a graph's contraction.
type level struct {
	graph Graph
	// coarse maps the finer graph's vertices to this one's, and first maps back
	// to one of the two. The other is its mate; a vertex left alone is its own.
	coarse, first, mate []int32
}

const (
	unmatched = -1
	// A vertex waits for a later round rather than take a mate this many times weaker than its best.
	weakMate = 2
	// A round that would match under 1/stalledShare of the vertices pairs the rest as they come.
	stalledShare = 8
)

// match pairs vertices along their heaviest edges, in random order if rng is set.
func (w *Workspace) match(g *Graph, maxSize int32, rng *rand.Rand) []int32 {
	mate, visit := w.Ints(g.vertices()), w.Ints(g.vertices())
	for i := range mate {
		mate[i], visit[i] = unmatched, int32(i)
	}
	if rng != nil {
		rng.Shuffle(len(visit), func(a, b int) { visit[a], visit[b] = visit[b], visit[a] })
	}
	var matched int
	for _, vertex := range visit {
		if mate[vertex] != unmatched {
			continue
		}
		chosen := int32(unmatched)
		var best, bestFree float32
		peers, weights := g.edges(vertex)
		for i, peer := range peers {
			if g.Size[vertex]+g.Size[peer] > maxSize {
				continue
			}
			rating := float32(weights[i]) / float32(g.Size[peer])
			if rating > best {
				best = rating
			}
			// Ties go to the lowest peer, which keeps the blocks of a grid aligned.
			if mate[peer] == unmatched && (rating > bestFree || rating == bestFree && rng == nil && peer < chosen) {
				chosen, bestFree = peer, rating
			}
		}
		if chosen != unmatched && bestFree*weakMate > best {
			mate[vertex], mate[chosen] = chosen, vertex
			matched += 2
		}
	}
	stalled, waiting := matched*stalledShare < len(mate), int32(unmatched)
	for vertex := range int32(len(mate)) {
		if mate[vertex] != unmatched {
			continue
		}
		mate[vertex] = vertex
		if !stalled {
			continue
		}
		if waiting != unmatched && g.Size[vertex]+g.Size[waiting] <= maxSize {
			mate[vertex], mate[waiting], waiting = waiting, vertex, unmatched
		} else {
			waiting = vertex
		}
	}
	return mate
}

// coarsen contracts a matching of g into vertices of at most maxSize.
func (w *Workspace) coarsen(g *Graph, maxSize int32, rng *rand.Rand) level {
	l := level{mate: w.match(g, maxSize, rng), coarse: w.Ints(g.vertices()), first: w.Ints(g.vertices())[:0]}
	for vertex, mate := range l.mate {
		if int(mate) >= vertex {
			l.coarse[vertex], l.coarse[mate] = int32(len(l.first)), int32(len(l.first))
			l.first = append(l.first, int32(vertex))
		}
	}
	c := w.NewGraph(len(l.first), min(len(g.Peer), len(l.first)*min(len(l.first), len(g.Peer))))
	slot := w.Ints(len(l.first)) // one past the latest edge to each coarse peer
	for vertex, member := range l.first {
		for {
			c.Size[vertex] += g.Size[member]
			peers, weights := g.edges(member)
			for i, peer := range peers {
				switch peer = l.coarse[peer]; {
				case int(peer) == vertex:
				case slot[peer] > c.Start[vertex]:
					c.Weight[slot[peer]-1] += weights[i]
				default:
					c.Peer, c.Weight = append(c.Peer, peer), append(c.Weight, weights[i])
					slot[peer] = int32(len(c.Peer))
				}
			}
			if l.mate[member] <= member {
				break
			}
			member = l.mate[member]
		}
		c.Start[vertex+1] = int32(len(c.Peer))
	}
	l.graph = c
	return l
}
