package latency

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// stepDeviations is the least step that a switch keeps, in standard deviations of a sample.
	stepDeviations = 1.5
	// contrastDeviations is more than the luckiest of many samples gives.
	contrastDeviations = 4.5
	// siteRatio between latencies is beyond any one level of a data centre.
	siteRatio    = 50
	repairRounds = 3
)

// draftTree returns the best guess at a tree, with the switches that still await proof.
func draftTree(nodes int, edges []edge) *tree {
	t := buildTree(nodes, edges)
	t.fitUplinks(edges)
	t = t.withStraysAdopted(edges).pruned(edges)
	for range repairRounds {
		repaired := t.regrafted(edges).withStraysAdopted(edges)
		if repaired == t {
			break
		}
		t = repaired.pruned(edges)
	}
	return t.without(edges, t.isLopsided)
}

// pruned returns the tree without the switches that make no step.
func (t *tree) pruned(edges []edge) *tree {
	turning := t.turning(edges)
	// A switch that goes leaves its uplink to its children.
	uplink, weak := slices.Clone(t.uplink), make([]bool, len(t.parent))
	for _, vertex := range t.topDown[1:] {
		if above := t.parent[vertex]; weak[above] {
			uplink[vertex] += uplink[above]
		}
		deviations := max(stepDeviations, strayDeviations/math.Sqrt(turning[vertex]+1))
		least := max(leastStep, math.Exp(deviations*t.noise))
		// A site in the middle of others has no uplink to speak of, and is still a site.
		isSite := vertex >= t.nodes && t.contrast(vertex) >= math.Log(siteRatio)
		weak[vertex] = t.reach[vertex]+uplink[vertex] <= least*t.reach[vertex] && !isSite || t.level[vertex] >= cluster.MaxDepth
	}
	t = t.without(edges, func(vertex int) bool { return weak[vertex] })
	turning = t.turning(edges)
	// A switch's nodes must also be nearer to each other than to the rest.
	t = t.without(edges, func(vertex int) bool {
		return t.contrast(vertex) < max(math.Log(leastStep), contrastDeviations*t.noise/math.Sqrt(max(turning[vertex], 1)))
	})
	return t.without(edges, t.isAlone)
}

// isAlone reports whether a switch has only nodes for siblings, which may just be its slow hosts.
func (t *tree) isAlone(vertex int) bool {
	return !slices.ContainsFunc(t.children[t.parent[vertex]], func(sibling int) bool { return sibling >= t.nodes && sibling != vertex })
}

// isLopsided reports whether a switch is the taller of two under the root.
// Their uplinks are one link, and the other is just a far branch of this one.
func (t *tree) isLopsided(vertex int) bool {
	pair := t.children[t.root()]
	return t.level[vertex] == 1 && len(pair) == 2 && t.height(vertex) > min(t.height(pair[0]), t.height(pair[1]))
}

// contrast is the log ratio of the latency from a switch's nodes to its siblings', to that among them.
func (t *tree) contrast(vertex int) float64 {
	beyond := t.reach[t.parent[vertex]]
	if pair := t.children[t.parent[vertex]]; len(pair) == 2 {
		other := pair[0] + pair[1] - vertex
		beyond = t.uplink[other] + t.reach[other]
	}
	return misfit(t.reach[vertex]+t.uplink[vertex]+beyond, 2*t.reach[vertex])
}

// turning counts the edges whose paths turn at each vertex.
func (t *tree) turning(edges []edge) []float64 {
	counts := make([]float64, len(t.parent))
	for _, e := range edges {
		counts[t.meet(e.a, e.b)]++
	}
	return counts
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

func noSwitch(int) bool { return false }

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
