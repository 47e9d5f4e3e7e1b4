package latency

import (
	"cmp"
	"math"
	"slices"
)

type neighbour struct {
	node int
	gap  float64
}

// nearest lists, for each node, up to count nodes with the nearest coordinates, in order.
// The node itself comes first.
func (e embedding) nearest(count int) [][]neighbour {
	order := make([]int, len(e))
	for node := range order {
		order[node] = node
	}
	e.arrange(order, 0)
	lists := make([][]neighbour, len(e))
	for node := range lists {
		lists[node] = e.gather(append(make([]neighbour, 0, count+1), neighbour{node, 0}), count, order, 0)
	}
	return lists
}

// arrange makes a k-d tree of the nodes: the middle one splits the rest on an axis.
func (e embedding) arrange(nodes []int, axis int) {
	if len(nodes) < 2 {
		return
	}
	slices.SortFunc(nodes, func(a, b int) int { return cmp.Compare(e[a].at[axis], e[b].at[axis]) })
	middle, next := len(nodes)/2, (axis+1)%axes
	e.arrange(nodes[:middle], next)
	e.arrange(nodes[middle+1:], next)
}

// gather improves found, whose first entry is the node sought, from a k-d tree.
func (e embedding) gather(found []neighbour, count int, nodes []int, axis int) []neighbour {
	if len(nodes) == 0 {
		return found
	}
	middle, next := len(nodes)/2, (axis+1)%axes
	from, split := &e[found[0].node].at, &e[nodes[middle]].at
	if gap := from.distance(split); nodes[middle] != found[0].node {
		place := len(found)
		for place > 1 && found[place-1].gap > gap {
			place--
		}
		found = slices.Insert(found, place, neighbour{nodes[middle], gap})
		found = found[:min(len(found), count)]
	}
	own, other := nodes[:middle], nodes[middle+1:]
	if from[axis] > split[axis] {
		own, other = other, own
	}
	found = e.gather(found, count, own, next)
	if len(found) < count || math.Abs(from[axis]-split[axis]) < found[len(found)-1].gap {
		found = e.gather(found, count, other, next)
	}
	return found
}
