package latency

import (
	"math"
	"slices"
)

const (
	// convincingEvidence, in nats, is more than noise reaches in any of the ways to group a few nodes.
	convincingEvidence = 8
	// firmContrast, for a switch that rests on one sample, is more than a lucky sample between two busy hosts gives.
	firmContrast = 1.2
	// A step of this ratio and this many microseconds is beyond scheduling noise and timer jitter.
	plainRatio, plainGap = 3, 200
	// leastTreeRatio is how much slower the top of a tree is than its racks, at least.
	// The CPU time of two software bridges alone makes a step of 1.5.
	leastTreeRatio = 1.75
)

// agreement counts the samples inside and between groups, and those of each that are near.
type agreement struct{ inside, nearInside, between, nearBetween int }

func (a *agreement) add(isInside, isNear bool) {
	count, near := &a.between, &a.nearBetween
	if isInside {
		count, near = &a.inside, &a.nearInside
	}
	*count++
	if isNear {
		*near++
	}
}

func (a agreement) contradictions() int { return a.inside - a.nearInside + a.nearBetween }

// evidence is the log-odds of groups of these sizes, against samples that are near or far by chance.
func (a agreement) evidence(sizes []int) float64 {
	evidence := surprise(a.nearInside+a.nearBetween, a.inside+a.between) -
		surprise(a.nearInside, a.inside) - surprise(a.nearBetween, a.between)
	items := 0
	for _, size := range sizes {
		items += size
	}
	// Naming each item's group has a price too; the order of the groups is free.
	for i, size := range sizes {
		evidence += math.Log(float64(i+1)) - information(size, items)
	}
	return evidence
}

// surprise is the information, in nats, in which of the trials were hits.
func surprise(hits, trials int) float64 {
	return information(hits, trials) + information(trials-hits, trials)
}

func information(part, whole int) float64 {
	if part == 0 {
		return 0
	}
	return float64(part) * math.Log(float64(whole)/float64(part))
}

// proven returns the tree without the switches that noise could have made.
// One convincing step lets others stand on any evidence at all.
func (t *tree) proven(edges []edge) *tree {
	convinced, likely := false, make([]bool, len(t.parent))
	turning := t.turning(edges)
	for vertex, counts := range t.agreements(edges) {
		if counts.inside == 0 {
			continue
		}
		var sizes []int
		var near []float64
		firm := 0
		for _, child := range t.children[vertex] {
			sizes, near = append(sizes, max(len(t.children[child]), 1)), append(near, t.reach[child])
			if t.contrast(child)*math.Sqrt(turning[child]) >= firmContrast {
				firm++
			}
		}
		evidence, far := counts.evidence(sizes), t.reach[vertex]
		plain := counts.contradictions() == 0 && far >= plainRatio*slices.Max(near) && 2*(far-slices.Max(near)) >= plainGap
		likely[vertex] = evidence > 0
		convinced = convinced || firm >= 2 && likely[vertex] && (plain || evidence >= convincingEvidence)
	}
	t = t.without(edges, func(vertex int) bool { return !convinced || !likely[t.parent[vertex]] })
	shallow := t.isShallow()
	return t.without(edges, func(int) bool { return shallow })
}

// agreements says, by switch, how well the samples follow its division into
// children. A sample is near if it is more like a path inside a child than one between two.
func (t *tree) agreements(edges []edge) []agreement {
	agreements := make([]agreement, len(t.parent))
	for _, e := range edges {
		a, b := t.branches(e.a, e.b)
		meet, predicted := t.parent[a], t.between(e.a, e.b)
		shortcut := predicted
		for _, branch := range [2]int{a, b} {
			if branch >= t.nodes {
				shortcut -= t.uplink[branch]
			}
		}
		agreements[meet].add(false, shortcut < predicted && square(e.latency) < predicted*shortcut)
		if meet != t.root() {
			agreements[t.parent[meet]].add(true, square(e.latency) < predicted*(predicted+2*t.uplink[meet]))
		}
	}
	return agreements
}

// isShallow compares the usual rack with the way from the farthest branch to a usual one.
func (t *tree) isShallow() bool {
	var racks, branches []float64
	for _, above := range t.parent[:t.nodes] {
		if above != t.root() {
			racks = append(racks, t.reach[above])
		}
	}
	for _, child := range t.children[t.root()] {
		if child >= t.nodes {
			branches = append(branches, t.uplink[child]+t.reach[child])
		}
	}
	if len(branches) < 2 {
		return true
	}
	slices.Sort(branches)
	last := len(branches) - 1
	return (branches[last]+median(branches[:last]))/2 < leastTreeRatio*median(racks)
}
