package traffic

import (
	"iter"
	"slices"
)

// grid is the length of each axis of a grid of ranks. The last axis varies fastest, as in MPI_Cart_create.
type grid []int

// balancedGrid gives what Open MPI's MPI_Dims_create does: each prime
// factor, from the largest down, goes to the axis that is shortest so far.
func balancedGrid(ranks, axes int) grid {
	var factors []int
	for factor := 2; ranks > 1; factor++ {
		if factor*factor > ranks {
			factor = ranks
		}
		for ; ranks%factor == 0; ranks /= factor {
			factors = append(factors, factor)
		}
	}
	shape := slices.Repeat(grid{1}, axes)
	for _, factor := range slices.Backward(factors) {
		shape[0] *= factor
		slices.Sort(shape)
	}
	slices.Reverse(shape)
	return shape
}

// size counts the ranks, but only to one past MaxRanks, so that it cannot overflow.
func (g grid) size() int {
	size := int64(1)
	for _, length := range g {
		size = min(size*int64(length), MaxRanks+1)
	}
	return int(size)
}

// groups yields each set of ranks that differ only along the given axes, in rising order.
// The slice is reused.
func (g grid) groups(axes ...int) iter.Seq[[]int32] {
	firsts, offsets := []int32{0}, []int32{0}
	stride := 1
	for axis, length := range slices.Backward(g) {
		if slices.Contains(axes, axis) {
			offsets = extend(offsets, length, stride)
		} else {
			firsts = extend(firsts, length, stride)
		}
		stride *= length
	}
	return func(yield func([]int32) bool) {
		members := make([]int32, len(offsets))
		for _, first := range firsts {
			for i, offset := range offsets {
				members[i] = first + offset
			}
			if !yield(members) {
				return
			}
		}
	}
}

// extend repeats ranks along a slower axis.
func extend(ranks []int32, length, stride int) []int32 {
	extended := slices.Repeat(ranks, length)
	for i := range extended {
		extended[i] += int32(i / len(ranks) * stride)
	}
	return extended
}
