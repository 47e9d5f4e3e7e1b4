package latency

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// levellingEdges for each item are the fewest that tell its uplink from a step.
const levellingEdges = 2

// builder grows a tree from the nodes up, one latency step at a time.
type builder struct {
	nodes  int
	parent []int
}

func buildTree(nodes int, edges []edge) *tree {
	b := builder{nodes: nodes}
	vertices := make([]int, nodes)
	for node := range vertices {
		vertices[node] = b.addVertex()
	}
	b.join(vertices, byLatency(slices.Clone(edges)))
	return newTree(nodes, b.parent).tidied(noSwitch)
}

func (b *builder) addVertex() int {
	b.parent = append(b.parent, cluster.NoParent)
	return len(b.parent) - 1
}

// join builds the switches over vertices, and returns the top one.
// The edges are sorted by latency, and their ends are indexes into vertices.
func (b *builder) join(vertices []int, edges []edge) int {
	for g := b.nextGrouping(vertices, edges); g != nil; g = b.nextGrouping(vertices, edges) {
		vertices, edges = b.joinGroups(g, vertices, edges)
	}
	top := b.addVertex()
	for _, vertex := range vertices {
		b.parent[vertex] = top
	}
	return top
}

// joinGroups returns a vertex for each group, and the edges between them.
func (b *builder) joinGroups(g *grouping, vertices []int, edges []edge) (tops []int, between []edge) {
	members, inside := make([][]int, len(g.groups)), make([][]edge, len(g.groups))
	place := make([]int, len(vertices))
	for item, vertex := range vertices {
		own := g.groupOf[item]
		place[item], members[own] = len(members[own]), append(members[own], vertex)
	}
	for _, e := range edges {
		if from, to := g.groupOf[e.a], g.groupOf[e.b]; from == to {
			inside[from] = append(inside[from], edge{place[e.a], place[e.b], e.latency})
		} else {
			between = append(between, edge{from, to, e.latency})
		}
	}
	for i, own := range members {
		top := own[0]
		if len(own) > 1 {
			top = b.join(own, inside[i])
		}
		tops = append(tops, top)
	}
	return tops, between
}

func (b *builder) nextGrouping(vertices []int, edges []edge) *grouping {
	if len(vertices) <= 2 {
		return nil
	}
	if g := b.lowestGrouping(vertices, edges); g != nil || len(edges) < levellingEdges*len(vertices) {
		return g
	}
	return b.lowestGrouping(vertices, levelled(len(vertices), edges))
}

// levelled rescales the edges as if every item had the same uplink, which
// brings out a step that is smaller than the differences between hosts.
func levelled(items int, edges []edge) []edge {
	parent := append(slices.Repeat([]int{items}, items), cluster.NoParent)
	star := newTree(items, parent)
	star.fitUplinks(edges)
	scaled := make([]edge, len(edges))
	for i, e := range edges {
		scaled[i] = edge{e.a, e.b, e.latency * max(2*star.reach[items], resolution) / max(star.between(e.a, e.b), resolution)}
	}
	return byLatency(scaled)
}

// lowestGrouping returns the groups at the first step that holds, or nil.
func (b *builder) lowestGrouping(vertices []int, edges []edge) *grouping {
	incident := incidence(len(vertices), edges)
	for _, s := range findSteps(edges) {
		g := group(len(vertices), edges, incident, s)
		// One group among lone nodes is no step: they may just be slow.
		switches := 0
		for _, members := range g.groups {
			if len(members) > 1 || vertices[members[0]] >= b.nodes {
				switches++
			}
		}
		if switches >= 2 && len(g.groups) < len(vertices) && !g.refuted && (s.clear || g.evidence >= convincingEvidence) {
			return g
		}
	}
	return nil
}
