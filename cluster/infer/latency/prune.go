package latency

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// stepDeviations is the least step that a switch keeps, in standard deviations of a sample.
	stepDeviations = 1.5
	repairRounds   = 3
)

// draftTree returns the best guess at a tree, with the switches that still await proof.
func draftTree(nodes int, edges []edge) *tree {
	t := buildTree(nodes, edges)
	t.fitUplinks(edges)
	t = t.pruned(edges)
	for range repairRounds {
		moved := t.regrafted(edges)
		if moved == nil {
			break
		}
		moved.fitUplinks(edges)
		t = moved.pruned(edges)
	}
	return t
}

// pruned returns the tree without the switches that make no step.
func (t *tree) pruned(edges []edge) *tree {
	turning := make([]float64, len(t.parent))
	for _, e := range edges {
		turning[t.meet(e.a, e.b)]++
	}
	// A switch that goes leaves its uplink to its children.
	uplink, weak := slices.Clone(t.uplink), make([]bool, len(t.parent))
	for _, vertex := range t.topDown[1:] {
		if above := t.parent[vertex]; weak[above] {
			uplink[vertex] += uplink[above]
		}
		deviations := max(stepDeviations, strayDeviations/math.Sqrt(turning[vertex]+1))
		least := max(leastStep, math.Exp(deviations*t.noise))
		weak[vertex] = t.reach[vertex]+uplink[vertex] <= least*t.reach[vertex] || t.level[vertex] >= cluster.MaxDepth
	}
	t = t.without(edges, func(vertex int) bool { return weak[vertex] })
	return t.without(edges, t.isRedundant)
}

// isRedundant reports whether a switch only sets its siblings apart as slow hosts, or as one far branch.
func (t *tree) isRedundant(vertex int) bool {
	siblings := t.children[t.parent[vertex]]
	if !slices.ContainsFunc(siblings, func(sibling int) bool { return sibling >= t.nodes && sibling != vertex }) {
		return true
	}
	// Busy hosts can look like a rack, but they are no nearer to each other than to the rest.
	if t.isRack(vertex) && t.reach[vertex]+t.uplink[vertex]+t.usualBranch(vertex) < leastStep*2*t.reach[vertex] {
		return true
	}
	// Two uplinks that meet at the root are one link.
	return t.level[vertex] == 1 && len(siblings) == 2 && t.height(vertex) > min(t.height(siblings[0]), t.height(siblings[1]))
}

// usualBranch is the latency from a vertex's parent down to the nodes of its siblings.
func (t *tree) usualBranch(vertex int) float64 {
	siblings := t.children[t.parent[vertex]]
	if len(siblings) > 2 {
		return t.reach[t.parent[vertex]]
	}
	other := siblings[0] + siblings[1] - vertex
	return t.uplink[other] + t.reach[other]
}

// height counts the links on the longest way down from a vertex.
func (t *tree) height(vertex int) int {
	height := 0
	for _, child := range t.children[vertex] {
		height = max(height, 1+t.height(child))
	}
	return height
}

// without returns the tree with the unwanted switches dissolved into their parents, and its uplinks fitted.
func (t *tree) without(edges []edge, unwanted func(vertex int) bool) *tree {
	smaller := t.tidied(unwanted)
	if len(smaller.parent) == len(t.parent) {
		return t
	}
	smaller.fitUplinks(edges)
	return smaller
}

// tidied drops the unwanted switches and those with under two children. The
// rest are numbered by their first node, so that equal trees have equal parents.
func (t *tree) tidied(unwanted func(vertex int) bool) *tree {
	kept, branches := make([]bool, len(t.parent)), make([]int, len(t.parent))
	for _, vertex := range slices.Backward(t.topDown[1:]) {
		kept[vertex] = vertex < t.nodes || branches[vertex] >= 2 && !unwanted(vertex)
		if kept[vertex] {
			branches[vertex] = 1
		}
		branches[t.parent[vertex]] += branches[vertex]
	}
	kept[t.root()] = branches[t.root()] != 1 || t.nodes == 1

	parent := make([]int, t.nodes)
	number := make([]int, len(t.parent)) // zero until a switch has one
	for node := range t.nodes {
		below := node
		for vertex := t.parent[node]; vertex != cluster.NoParent; vertex = t.parent[vertex] {
			if !kept[vertex] {
				continue
			}
			if number[vertex] == 0 {
				number[vertex] = len(parent)
				parent = append(parent, cluster.NoParent)
			}
			parent[below], below = number[vertex], number[vertex]
		}
	}
	return newTree(t.nodes, parent)
}
