package latency

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// Grouping by a threshold leaves out hosts that are slow to everyone, and can
// be misled by an outlier. Regrafting moves a vertex to the switch where its
// samples are likeliest, whatever the length of its own uplink.
const (
	// strayDeviations is the misfit, in standard deviations, that calls for an explanation.
	strayDeviations = 3
	// leastStrayNoise allows for the error of the fitted links when samples are nearly exact.
	leastStrayNoise = 0.05
	// The most that one sample costs, in nats. Queues add delay, but nothing removes it.
	slowOutlierCost, quickOutlierCost = 4, 8
	// moveGain is more than any one slow outlier can bring.
	moveGain = slowOutlierCost + 1
	// leads is how many of its quickest samples suggest new places for a vertex.
	leads = 3
)

// exit is a sample that leaves a vertex through its uplink.
type exit struct {
	peer    int
	latency float64
	below   float64 // the part of the path under the vertex
	misfit  float64
}

// regrafted returns the tree with misplaced vertices moved.
func (t *tree) regrafted(edges []edge) *tree {
	if t.isFlat() {
		return t
	}
	parent := slices.Clone(t.parent)
	for vertex, exits := range t.suspectExits(edges) {
		if exits == nil {
			continue
		}
		if target := t.likeliestParent(vertex, exits); target != t.parent[vertex] && !isUnder(parent, target, vertex) {
			parent[vertex] = target
		}
	}
	return t.rehung(parent, edges)
}

// withStraysAdopted handles two racks with lone nodes beside them. If one
// rack's uplink shrinks to fit those nodes, they are its slow hosts.
func (t *tree) withStraysAdopted(edges []edge) *tree {
	parent := slices.Clone(t.parent)
	for _, children := range t.children[t.nodes:] {
		// Children are in order, so the switches come last.
		lone := len(children) - 2
		if lone < 1 || children[lone] < t.nodes || children[lone-1] >= t.nodes {
			continue
		}
		rack, other := children[lone], children[lone+1]
		if t.uplink[rack] > t.uplink[other] {
			rack, other = other, rack
		}
		if t.isRack(rack) && t.uplink[rack] < t.uplink[other]/2 {
			for _, node := range children[:lone] {
				parent[node] = rack
			}
		}
	}
	return t.rehung(parent, edges)
}

// rehung returns the tree with other parents, or the same tree if they are the same.
func (t *tree) rehung(parent []int, edges []edge) *tree {
	if slices.Equal(parent, t.parent) {
		return t
	}
	next := newTree(t.nodes, parent).tidied(noSwitch)
	next.fitUplinks(edges)
	return next
}

func isUnder(parent []int, vertex, ancestor int) bool {
	for vertex != ancestor && vertex != cluster.NoParent {
		vertex = parent[vertex]
	}
	return vertex == ancestor
}

func (t *tree) strayNoise() float64 { return max(t.noise, leastStrayNoise) }

// suspectExits lists, by vertex, the exits of those with a sample too quick for the tree or two too slow.
func (t *tree) suspectExits(edges []edge) [][]exit {
	const suspicious = 2
	doubts, misfits := make([]int, len(t.parent)), make([]float64, len(edges))
	limit := strayDeviations * t.strayNoise()
	for i, e := range edges {
		misfits[i] = misfit(e.latency, t.between(e.a, e.b))
		if misfits[i] < -limit {
			t.climb(e.a, e.b, func(vertex int) { doubts[vertex] += suspicious })
		} else if misfits[i] > limit {
			doubts[e.a]++
			doubts[e.b]++
		}
	}
	exits := make([][]exit, len(t.parent))
	for i, e := range edges {
		meet := t.meet(e.a, e.b)
		for _, end := range [2]int{e.a, e.b} {
			for vertex := end; vertex != meet; vertex = t.parent[vertex] {
				if doubts[vertex] >= suspicious {
					exits[vertex] = append(exits[vertex], exit{e.other(end), e.latency, t.toRoot[end] - t.toRoot[vertex], misfits[i]})
				}
			}
		}
	}
	return exits
}

func (t *tree) likeliestParent(vertex int, exits []exit) int {
	slices.SortStableFunc(exits, func(x, y exit) int { return cmp.Compare(x.misfit, y.misfit) })
	best := t.parent[vertex]
	least := min(t.costAt(best, t.uplink[vertex], exits), t.costAt(best, t.uplinkAt(best, exits), exits)) - moveGain
	tried := []int{best}
	starts := []int{best}
	for _, lead := range exits[:min(leads, len(exits))] {
		starts = append(starts, lead.peer)
	}
	for _, start := range starts {
		for above := t.parent[start]; above != cluster.NoParent && least > 0; above = t.parent[above] {
			if slices.Contains(tried, above) {
				continue
			}
			tried = append(tried, above)
			uplink := t.uplinkAt(above, exits)
			// From another site, all of this one's switches look alike.
			if uplink > siteRatio*t.reach[above] {
				continue
			}
			if cost := t.costAt(above, uplink, exits); cost < least {
				best, least = above, cost
			}
		}
	}
	return best
}

// uplinkAt is the uplink that the exits imply under a switch: their median, with short paths counting most.
func (t *tree) uplinkAt(above int, exits []exit) float64 {
	type vote struct{ uplink, weight float64 }
	votes := make([]vote, len(exits))
	var remaining float64
	for i, x := range exits {
		votes[i] = vote{x.latency - x.below - t.between(above, x.peer), 1 / x.latency}
		remaining += votes[i].weight / 2
	}
	slices.SortFunc(votes, func(x, y vote) int { return cmp.Compare(x.uplink, y.uplink) })
	for _, v := range votes {
		if remaining -= v.weight; remaining <= 0 {
			return max(v.uplink, 0)
		}
	}
	return 0
}

// costAt is how unlikely the exits are, in nats, for a vertex with this uplink to this switch.
func (t *tree) costAt(above int, uplink float64, exits []exit) float64 {
	var cost float64
	for _, x := range exits {
		deviations := misfit(x.latency, x.below+uplink+t.between(above, x.peer)) / t.strayNoise()
		if deviations > 0 {
			cost += min(square(deviations)/2, slowOutlierCost)
		} else {
			cost += min(square(deviations)/2, quickOutlierCost)
		}
	}
	return cost
}
