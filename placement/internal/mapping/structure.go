// Package mapping assigns ranks to chosen hosts, by cutting the job's graph along the tree.
package mapping

import (
	"sync"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/partition"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// orderGroups is how many of the order's largest groups are marked.
const orderGroups = 8

var workspaces = sync.Pool{New: func() any { return new(partition.Workspace) }}

// Structure is what can be learnt of a job's graph before its hosts are known. It is immutable.
type Structure struct {
	Graph *job.Graph
	// Order is a line of the ranks on which close-knit groups are runs; the largest begin at Starts.
	Order, Starts []int32

	volume job.Volume
	grid   grid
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
	s.grid = findGrid(&weighted)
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
