package partition

import "math"

// Order arranges the vertices along a line on which close-knit groups, of every
// size, are runs. It also returns where up to that many of the largest groups begin.
func (w *Workspace) Order(g *Graph, groups int) (order, starts []int32) {
	order = make([]int32, g.vertices())
	defer w.Release(w.Mark())
	starts = w.arrange(g, order, groups)
	return order, starts
}

func (w *Workspace) arrange(g *Graph, order []int32, groups int) (starts []int32) {
	if g.vertices() > 1 {
		l := w.coarsen(g, math.MaxInt32, nil)
		coarseOrder := w.Ints(l.graph.vertices())
		starts = w.arrange(&l.graph, coarseOrder, groups)
		w.unfold(g, l, coarseOrder, order[:0])
	}
	if g.vertices() > groups {
		return starts
	}
	starts = starts[:0]
	var start int32
	for _, vertex := range order {
		starts = append(starts, start)
		start += g.Size[vertex]
	}
	return starts
}

// unfold replaces each coarse vertex by its two members, each facing its own neighbours.
func (w *Workspace) unfold(g *Graph, l level, coarseOrder, order []int32) {
	position := w.Ints(g.vertices())
	for i, coarse := range coarseOrder {
		position[l.first[coarse]], position[l.mate[l.first[coarse]]] = int32(2*i), int32(2*i)
	}
	// pull is positive towards the end of the line, and near neighbours count most.
	pull := func(vertex int32) (sum float32) {
		peers, weights := g.edges(vertex)
		for i, peer := range peers {
			if peer != l.mate[vertex] {
				sum += float32(weights[i]) / float32(position[peer]-position[vertex])
			}
		}
		return sum
	}
	for _, coarse := range coarseOrder {
		first, second := l.first[coarse], l.mate[l.first[coarse]]
		if first == second {
			order = append(order, first)
			continue
		}
		if pull(first) > pull(second) {
			first, second = second, first
		}
		position[second]++
		order = append(order, first, second)
	}
}
