package mapping

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/partition"
)

const (
	// maxAxes bounds the axes of a grid, each of which every bisection tries.
	maxAxes = 5
	// An axis joins at least 1/axisShare of the ranks to the rank one stride on.
	axisShare = 3
)

// axis is one direction of a grid of ranks. A rank's coordinate is rank / stride mod length.
type axis struct {
	stride, length int32
	// weight is that of all the edges along it.
	weight int32
}

// grid lists axes, fastest first, whose lengths multiply to the number of ranks.
// A graph that is no grid has one.
type grid []axis

// findGrid takes the heaviest distances between talking ranks that divide each other for strides.
func findGrid(g *partition.Graph) grid {
	ranks := int32(len(g.Size))
	weight, edges := make([]int32, ranks+1), make([]int32, ranks+1)
	for rank := range ranks {
		for i := g.Start[rank]; i < g.Start[rank+1]; i++ {
			if stride := g.Peer[i] - rank; stride > 0 {
				weight[stride] += g.Weight[i]
				edges[stride]++
			}
		}
	}
	var common []axis
	for stride := int32(2); stride <= ranks/2; stride++ {
		if edges[stride]*axisShare >= ranks && ranks%stride == 0 {
			common = append(common, axis{stride: stride, weight: weight[stride]})
		}
	}
	slices.SortStableFunc(common, func(a, b axis) int { return cmp.Compare(b.weight, a.weight) })
	axes := grid{{stride: 1, weight: weight[1]}}
	for _, next := range common {
		clashes := func(a axis) bool { return max(a.stride, next.stride)%min(a.stride, next.stride) != 0 }
		if len(axes) < maxAxes && !slices.ContainsFunc(axes, clashes) {
			axes = append(axes, next)
		}
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.stride, b.stride) })
	period := ranks
	for i := len(axes) - 1; i >= 0; i-- {
		axes[i].length, period = period/axes[i].stride, axes[i].stride
	}
	return axes
}

// place returns a rank's place when all ranks are sorted along the axis.
func (a axis) place(rank, ranks int32) int32 {
	period := a.stride * a.length
	return rank%period*(ranks/period) + rank/period
}

// bestTile returns the sides of the box of size ranks that tiles the grid with the
// lightest faces, and their weight. The sides are nil if no box does.
func (g grid) bestTile(size int32) (sides []int32, faces int64) {
	if len(g) == 0 {
		if size == 1 {
			return []int32{}, 0
		}
		return nil, 0
	}
	for side := int32(1); side <= min(size, g[0].length); side++ {
		if size%side != 0 || g[0].length%side != 0 {
			continue
		}
		rest, weight := g[1:].bestTile(size / side)
		if side < g[0].length {
			weight += int64(g[0].weight / side)
		}
		if rest != nil && (sides == nil || weight < faces) {
			sides, faces = append([]int32{side}, rest...), weight
		}
	}
	return sides, faces
}

// Tiles returns each rank's box when the job's grid is cut into equal boxes of
// size ranks, or nil if there is no grid or no such box.
func (s *Structure) Tiles(size int32) []int32 {
	sides, _ := s.grid.bestTile(size)
	if len(s.grid) < 2 || sides == nil {
		return nil
	}
	tiles := make([]int32, len(s.Order))
	for rank := range tiles {
		for i, a := range slices.Backward(s.grid) {
			tiles[rank] = tiles[rank]*(a.length/sides[i]) + int32(rank)/a.stride%a.length/sides[i]
		}
	}
	return tiles
}
