package latency

import "sort"

const (
	// A grouping is refuted when more than one in so many of the samples that could contradict it do.
	checksPerContradiction = 3
	// forgivenContradictions are put down to outliers, however few the checks.
	forgivenContradictions = 2
	// joiningPasses lets groups that were refused early try again once they have grown.
	joiningPasses = 2
)

// grouping divides items so that near samples lie inside groups and far ones between them.
type grouping struct {
	groupOf []int
	groups  [][]int
	refuted bool
	// evidence is the log-odds of these groups against samples that are near or far by chance.
	evidence float64
}

// group joins the ends of near edges, unless most edges between their two groups are far.
// The edges are sorted by latency.
func group(items int, edges []edge, incident [][]int, s step) *grouping {
	g := &grouping{groupOf: make([]int, items), groups: make([][]int, items)}
	for item := range items {
		g.groupOf[item], g.groups[item] = item, []int{item}
	}
	near := sort.Search(len(edges), func(i int) bool { return edges[i].latency >= s.threshold })
	order := typicalFirst(edges[:near], s.near)
	for range joiningPasses {
		refused := map[[2]int]bool{}
		for _, e := range order {
			small, large := g.groupOf[e.a], g.groupOf[e.b]
			if len(g.groups[small]) > len(g.groups[large]) {
				small, large = large, small
			}
			if small == large || refused[[2]int{small, large}] {
				continue
			}
			if g.votes(small, large, edges, incident, near) < 0 {
				refused[[2]int{small, large}] = true
				continue
			}
			for _, item := range g.groups[small] {
				g.groupOf[item] = large
			}
			g.groups[large], g.groups[small] = append(g.groups[large], g.groups[small]...), nil
		}
	}
	g.renumber()
	g.judge(edges, near)
	return g
}

// typicalFirst orders sorted edges outwards from a latency, so that doubtful
// ones come when the groups are large enough to outvote them.
func typicalFirst(edges []edge, typical float64) []edge {
	order := make([]edge, 0, len(edges))
	above := sort.Search(len(edges), func(i int) bool { return edges[i].latency >= typical })
	for below := above - 1; len(order) < len(edges); below, above = below-1, above+1 {
		if above < len(edges) {
			order = append(order, edges[above])
		}
		if below >= 0 {
			order = append(order, edges[below])
		}
	}
	return order
}

// votes is the near edges between two groups less the far ones.
func (g *grouping) votes(small, large int, edges []edge, incident [][]int, near int) int {
	votes := 0
	for _, item := range g.groups[small] {
		for _, i := range incident[item] {
			switch {
			case g.groupOf[edges[i].other(item)] != large:
			case i < near:
				votes++
			default:
				votes--
			}
		}
	}
	return votes
}

func (g *grouping) renumber() {
	var groups [][]int
	for _, members := range g.groups {
		if members == nil {
			continue
		}
		for _, item := range members {
			g.groupOf[item] = len(groups)
		}
		groups = append(groups, members)
	}
	g.groups = groups
}

func (g *grouping) judge(edges []edge, near int) {
	var counts agreement
	for i, e := range edges {
		counts.add(g.groupOf[e.a] == g.groupOf[e.b], i < near)
	}
	sizes := make([]int, len(g.groups))
	for i, members := range g.groups {
		sizes[i] = len(members)
	}
	g.evidence = counts.evidence(sizes)
	// The edges that made the groups cannot also confirm them.
	checks := counts.inside - (len(g.groupOf) - len(g.groups)) + counts.nearBetween
	g.refuted = counts.contradictions() > max(forgivenContradictions, checks/checksPerContradiction)
}
