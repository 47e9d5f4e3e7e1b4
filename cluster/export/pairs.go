package export

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// clearStep is the jump in distance that parts two tiers. Noise makes none so large.
	clearStep = 2
	// maxPairedNodes bounds the work, which grows with the square of the nodes.
	maxPairedNodes = 8192
	// leastLatency keeps a latency of zero from hiding the bandwidth.
	leastLatency cluster.Microseconds = 1
)

// hop joins a node to the nearest of those that were reached before it.
type hop struct {
	node, from int
	distance   float64
}

// groupPairs gives a network of pairs a tree: nodes that a chain of short hops
// joins form a group, wherever the next longer hop is clearly longer.
func (a arranger) groupPairs() (*Switch, error) {
	if len(a.wanted) > maxPairedNodes {
		return nil, fmt.Errorf("a network without a tree can be exported with at most %d nodes", maxPairedNodes)
	}
	hops := a.spanningHops()
	// tops has the highest switch so far above each node.
	tops, tier := make([]*Switch, len(a.wanted)), 0
	for _, reach := range reaches(hops) {
		groups := groupsWithin(hops, reach)
		// A few unusually near pairs are no tier.
		if 2*len(groups) > len(hops) {
			continue
		}
		tier++
		a.sortByMiddleName(groups)
		for i, members := range groups {
			a.join(fmt.Sprintf("tier%d-%d", tier, i+1), members, tops)
		}
	}
	return a.join("top", groupsWithin(hops, math.Inf(1))[0], tops), nil
}

// spanningHops returns a minimum spanning tree of the wanted nodes, by Prim's method. The first hop has no length.
func (a arranger) spanningHops() (hops []hop) {
	for node, wanted := range a.wanted {
		if wanted {
			hops = append(hops, hop{node, node, math.Inf(1)})
		}
	}
	for i := range hops {
		rest, nearest := hops[i+1:], 0
		for j := range rest {
			if distance := a.distance(hops[i].node, rest[j].node); distance < rest[j].distance {
				rest[j].from, rest[j].distance = hops[i].node, distance
			}
			if rest[j].distance < rest[nearest].distance {
				nearest = j
			}
		}
		if len(rest) > 0 {
			rest[0], rest[nearest] = rest[nearest], rest[0]
		}
	}
	return hops
}

// distance doubles with twice the latency, or with half the bandwidth.
func (a arranger) distance(from, to int) float64 {
	path := a.network.Path(min(from, to), max(from, to))
	return float64(max(path.Latency, leastLatency)) / float64(path.Bandwidth)
}

// reaches returns the length of each hop after which there is a clear step, shortest first.
func reaches(hops []hop) (lengths []float64) {
	sorted := slices.SortedFunc(slices.Values(hops[1:]), func(a, b hop) int { return cmp.Compare(a.distance, b.distance) })
	for i := 1; i < len(sorted); i++ {
		if sorted[i].distance >= clearStep*sorted[i-1].distance {
			lengths = append(lengths, sorted[i-1].distance)
		}
	}
	return lengths
}

func groupsWithin(hops []hop, reach float64) [][]int {
	founder, members := map[int]int{}, map[int][]int{}
	for i, h := range hops {
		if founder[h.node] = h.node; i > 0 && h.distance <= reach {
			founder[h.node] = founder[h.from]
		}
		members[founder[h.node]] = append(members[founder[h.node]], h.node)
	}
	return slices.Collect(maps.Values(members))
}

// sortByMiddleName gives groups an order that the move of one node seldom changes.
func (a arranger) sortByMiddleName(groups [][]int) {
	byName := func(x, y int) int { return cluster.CompareNames(a.network.Name(x), a.network.Name(y)) }
	for _, members := range groups {
		slices.SortFunc(members, byName)
	}
	slices.SortFunc(groups, func(x, y []int) int { return byName(x[len(x)/2], y[len(y)/2]) })
}

// join puts a new switch on top of the members.
func (a arranger) join(name string, members []int, tops []*Switch) (joined *Switch) {
	var nodes []string
	below := map[*Switch]bool{}
	for _, node := range members {
		nodes, below[tops[node]] = append(nodes, a.network.Name(node)), true
	}
	if below[nil] {
		joined = leaf(a.newName(name), nodes)
	} else {
		joined = parent(a.newName(name), slices.Collect(maps.Keys(below)))
	}
	for _, node := range members {
		tops[node] = joined
	}
	return joined
}
