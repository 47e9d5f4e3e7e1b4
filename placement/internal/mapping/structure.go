// Package mapping assigns ranks to chosen hosts, by cutting the job's graph along the tree.
package mapping

import (
	"cmp"
	"slices"
	"sync"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/partition"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// maxAxes bounds the grid axes that each bisection tries.
	maxAxes = 4
	// An axis joins at least 1/axisShare of the ranks to the rank one stride on.
	axisShare = 3
	// orderGroups is how many of the order's largest groups are marked.
	orderGroups = 8
)

var workspaces = sync.Pool{New: func() any { return new(partition.Workspace) }}

// Structure is what can be learnt of a job's graph before its hosts are known. It is immutable.
type Structure struct {
	Graph *job.Graph
	// Order is a line of the ranks on which close-knit groups are runs; the largest begin at Starts.
	Order, Starts []int32

	volume job.Volume
	// periods are the strides of the graph's grid, if it has one, and the number of
	// ranks. Sorting ranks by their remainder over a period sorts them along an axis.
	periods []int32
}

// Analyse finds the structure of a graph whose edges typically cross link.
func Analyse(graph *job.Graph, link topology.Link) *Structure {
	s := &Structure{Graph: graph, volume: graph.Volume()}
	w := workspaces.Get().(*partition.Workspace)
	defer workspaces.Put(w)
	defer w.Release(w.Mark())
	ranks := job.Sequence(graph.Ranks())
	weighted := s.subgraph(w, ranks, w.Ints(len(ranks)), link)
	s.Order, s.Starts = w.Order(&weighted, orderGroups)
	s.periods = append(gridStrides(&weighted), int32(len(ranks)))
	return s
}

// subgraph weighs the edges among ranks by their cost on link. Its vertices are
// indexes of ranks. It uses index, by rank, which is zero before and after.
func (s *Structure) subgraph(w *partition.Workspace, ranks, index []int32, link topology.Link) partition.Graph {
	var ends int
	for i, rank := range ranks {
		index[rank] = int32(i + 1)
		ends += len(s.Graph.Of(rank))
	}
	var scale float64
	if all := link.Seconds(s.volume.Messages, s.volume.Bytes); all > 0 {
		scale = partition.MaxWeight / (2 * all)
	}
	g := w.NewGraph(len(ranks), ends)
	for i, rank := range ranks {
		arcs := s.Graph.Of(rank)
		for a := range arcs {
			if peer := index[arcs[a].Peer]; peer > 0 {
				both := arcs[a].Both()
				g.Peer, g.Weight = append(g.Peer, peer-1), append(g.Weight, 1+int32(link.Seconds(both.Messages, both.Bytes)*scale))
			}
		}
		g.Start[i+1], g.Size[i] = int32(len(g.Peer)), 1
	}
	for _, rank := range ranks {
		index[rank] = 0
	}
	return g
}

// gridStrides returns the heaviest distances between talking ranks that could be the strides of a grid.
func gridStrides(g *partition.Graph) []int32 {
	ranks := int32(len(g.Size))
	weight, edges := make([]int32, ranks), make([]int32, ranks)
	for rank := range ranks {
		for i := g.Start[rank]; i < g.Start[rank+1]; i++ {
			if stride := g.Peer[i] - rank; stride > 1 {
				weight[stride] += g.Weight[i]
				edges[stride]++
			}
		}
	}
	var strides []int32
	for stride := int32(2); stride <= ranks/2; stride++ {
		if edges[stride]*axisShare >= ranks && ranks%stride == 0 {
			strides = append(strides, stride)
		}
	}
	slices.SortStableFunc(strides, func(a, b int32) int { return cmp.Compare(weight[b], weight[a]) })
	return strides[:min(len(strides), maxAxes)]
}

// Pour fills each host's slots in turn with the ranks in order, and returns each rank's node.
func Pour(order []int32, hosts []topology.Host) []int32 {
	nodes := make([]int32, len(order))
	for _, host := range hosts {
		for _, rank := range order[:host.Slots] {
			nodes[rank] = host.Node
		}
		order = order[host.Slots:]
	}
	return nodes
}
