package latency

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// tree has the nodes as its first vertices, and switches as the rest.
type tree struct {
	nodes    int
	parent   []int
	children [][]int
	level    []int // links from the root
	topDown  []int // every vertex after its parent

	// These are set by fitUplinks.
	uplink []float64
	toRoot []float64
	reach  []float64 // the usual latency from a vertex down to its nodes
	noise  float64   // standard deviation of a sample's misfit
}

func newTree(nodes int, parent []int) *tree {
	size := len(parent)
	t := &tree{nodes: nodes, parent: parent, children: make([][]int, size), level: make([]int, size)}
	for vertex, above := range parent {
		if above == cluster.NoParent {
			t.topDown = append(t.topDown, vertex)
		} else {
			t.children[above] = append(t.children[above], vertex)
		}
	}
	for i := 0; i < len(t.topDown); i++ {
		vertex := t.topDown[i]
		for _, child := range t.children[vertex] {
			t.level[child] = t.level[vertex] + 1
			t.topDown = append(t.topDown, child)
		}
	}
	return t
}

func (t *tree) root() int { return t.topDown[0] }

func (t *tree) isFlat() bool { return len(t.parent) <= t.nodes+1 }

// isRack reports whether a switch has only nodes under it.
func (t *tree) isRack(vertex int) bool {
	return !slices.ContainsFunc(t.children[vertex], func(child int) bool { return child >= t.nodes })
}

// between is the latency from one vertex to another.
func (t *tree) between(a, b int) float64 {
	return t.toRoot[a] + t.toRoot[b] - 2*t.toRoot[t.meet(a, b)]
}

// meet returns the lowest vertex that both a and b are at or under.
func (t *tree) meet(a, b int) int {
	for a != b {
		if t.level[a] < t.level[b] {
			a, b = b, a
		}
		a = t.parent[a]
	}
	return a
}

// branches returns the two siblings between which the path from one node to another turns.
func (t *tree) branches(a, b int) (overA, overB int) {
	for t.parent[a] != t.parent[b] {
		if t.level[a] > t.level[b] {
			a = t.parent[a]
		} else {
			b = t.parent[b]
		}
	}
	return a, b
}

// climb calls visit with each vertex whose uplink lies between a and b.
func (t *tree) climb(a, b int, visit func(vertex int)) {
	for a != b {
		if t.level[a] < t.level[b] {
			a, b = b, a
		}
		visit(a)
		a = t.parent[a]
	}
}

// sumDown gives each vertex the sum of byLink over the links between it and the root.
func (t *tree) sumDown(sums, byLink []float64) {
	for _, vertex := range t.topDown[1:] {
		sums[vertex] = sums[t.parent[vertex]] + byLink[vertex]
	}
}

// sumUp replaces each vertex's value by the sum over it and all that is under it.
func (t *tree) sumUp(values []float64) {
	for i := len(t.topDown) - 1; i > 0; i-- {
		vertex := t.topDown[i]
		values[t.parent[vertex]] += values[vertex]
	}
}

func microseconds(values []float64) []cluster.Microseconds {
	typed := make([]cluster.Microseconds, len(values))
	for i, value := range values {
		typed[i] = cluster.Microseconds(value)
	}
	return typed
}
