package latency

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// Beyond manySamples, the shape is found from about ampleDegree samples of each node.
const manySamples, ampleDegree = 20_000, 48

// Shape is the kind of model that the samples bear out.
type Shape int

const (
	// Flat is one switch: no step is clearly above the noise.
	Flat Shape = iota
	// Tree is switches found from steps in latency.
	Tree
	// Pairs is a position for each node, where no tree fits.
	Pairs
)

func (s Shape) String() string { return [...]string{"flat", "tree", "pairs"}[s] }

// Model is a network as its latencies show it. It is safe for concurrent use.
type Model struct {
	Shape Shape
	// Parent, for Flat and Tree, lists the nodes and then the switches, with
	// cluster.NoParent at the root. Equal trees have equal lists. Only the root
	// of a cluster with under two nodes has under two children.
	Parent []int
	// Uplink is the latency of each vertex's link to its parent.
	Uplink []cluster.Microseconds
	// Positions, for Pairs, is by node.
	Positions []cluster.Position

	nodes   int
	samples []Sample // sorted by pair
	first   []int    // a node's samples as A start here
	draft   *tree    // Flat and Tree: also has the switches that await proof
	detours detours  // Flat and Tree
	atlas   *atlas   // Pairs
}

// Fit returns the model of the samples, whatever their order. It ignores those
// that name no pair of nodes, and those that are negative, NaN or infinite.
func Fit(nodes int, samples []Sample) *Model {
	m := &Model{nodes: nodes, samples: usable(nodes, samples), first: make([]int, nodes+1)}
	if nodes == 0 {
		m.Parent, m.Uplink = []int{cluster.NoParent}, []cluster.Microseconds{0}
		return m
	}
	for _, s := range m.samples {
		m.first[s.A+1]++
	}
	for node := range nodes {
		m.first[node+1] += m.first[node]
	}
	edges := toEdges(m.samples)
	telling := edges
	if len(edges) > max(manySamples, ampleDegree*nodes) {
		telling = thinned(nodes, edges, ampleDegree)
	}
	draft := draftTree(nodes, telling)
	if needsPositions(draft, telling) {
		m.Shape, m.atlas = Pairs, newAtlas(nodes, telling, embeddingsPerAtlas)
		m.Positions = m.atlas.embeddings[0].positions(m.atlas.unit)
		return m
	}
	if len(telling) < len(edges) {
		// Thinning favours quick samples, so links are fitted to them all.
		draft.fitUplinks(edges)
	}
	proven := draft.proven(edges)
	m.draft, m.Parent, m.Uplink = draft, slices.Clone(proven.parent), microseconds(proven.uplink)
	m.detours = findDetours(draft, edges)
	if !proven.isFlat() {
		m.Shape = Tree
	}
	return m
}

// Estimate returns the pair's sample if it has one, and otherwise the best prediction.
func (m *Model) Estimate(a, b int) cluster.Microseconds {
	if a == b {
		return 0
	}
	a, b = min(a, b), max(a, b)
	if latency, ok := m.measured(a, b); ok {
		return latency
	}
	if m.Shape == Pairs {
		return cluster.Microseconds(m.atlas.estimate(a, b))
	}
	return cluster.Microseconds(m.detours.estimate(m.draft, a, b))
}

// measured looks up the sample of a pair with a < b.
func (m *Model) measured(a, b int) (cluster.Microseconds, bool) {
	own := m.samples[m.first[a]:m.first[a+1]]
	i, found := slices.BinarySearchFunc(own, b, func(s Sample, b int) int { return s.B - b })
	if !found {
		return 0, false
	}
	return own[i].Latency, true
}
