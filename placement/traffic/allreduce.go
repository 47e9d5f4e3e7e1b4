package traffic

import (
	"math/bits"

	"github.com/huddle-sched/huddle/cluster"
)

// The ways to carry out an all-reduce.
const (
	// mixedAlgorithm sends half of the bytes by each of the two that libraries choose
	// for large vectors, so that a placement suits whichever is chosen.
	mixedAlgorithm             = "mixed"
	ringAlgorithm              = "ring"
	recursiveDoublingAlgorithm = "recursive-doubling"
	halvingDoublingAlgorithm   = "halving-doubling"
)

func planAllreduce(s *spec) plan {
	ranks, size := s.needRanks(), s.size("size", cluster.MiB)
	algorithm := s.choice("algorithm", mixedAlgorithm, ringAlgorithm, recursiveDoublingAlgorithm, halvingDoublingAlgorithm)
	cube := newHypercube(ranks)
	planned := plan{ranks: ranks, flows: cube.flows()}
	switch algorithm {
	case ringAlgorithm:
		planned.flows = ranks
		planned.step = func(m *Matrix) { m.ringAllreduce(allRanks(ranks), size) }
	case recursiveDoublingAlgorithm:
		planned.step = func(m *Matrix) { m.recursiveDoubling(cube, size) }
	case halvingDoublingAlgorithm:
		planned.step = func(m *Matrix) { m.halvingDoubling(cube, size) }
	default:
		planned.flows += ranks
		planned.step = func(m *Matrix) {
			m.halvingDoubling(cube, size/2)
			// A library takes the ring only where its many messages do not matter, so they are left out.
			m.sendRound(allRanks(ranks), ringBytes(size/2, ranks), 0)
		}
	}
	return planned
}

// ringAllreduce passes each member's share of the vector round the ring twice: to sum it, then to spread it.
func (m *Matrix) ringAllreduce(members []int32, size int64) {
	m.sendRound(members, ringBytes(size, len(members)), 2*int64(len(members)-1))
}

func ringBytes(size int64, members int) int64 { return fraction(size, 2*(members-1), members) }

// hypercube is the largest power of two of a job's ranks. The spare ranks hand their
// vectors to a neighbour first: ranks 0 and 1 form a pair, then 2 and 3, and so on.
type hypercube struct {
	dimensions, spare int
}

func newHypercube(ranks int) hypercube {
	dimensions := bits.Len(uint(ranks)) - 1
	return hypercube{dimensions: dimensions, spare: ranks - 1<<dimensions}
}

func (h hypercube) flows() int { return h.dimensions<<h.dimensions + 2*h.spare }

// rank returns who stands at a corner. Stays is 0 if the even rank of a pair does, and 1 if the odd one.
func (h hypercube) rank(corner, stays int) int32 {
	if corner < h.spare {
		return int32(2*corner + stays)
	}
	return int32(corner + h.spare)
}

func (m *Matrix) sendAcross(cube hypercube, dimension, stays int, bytes, messages int64) {
	for corner := range 1 << cube.dimensions {
		m.send(cube.rank(corner, stays), cube.rank(corner^1<<dimension, stays), bytes, messages)
	}
}

// recursiveDoubling swaps the whole vector at distances 1, 2, 4 and so on.
func (m *Matrix) recursiveDoubling(cube hypercube, size int64) {
	for pair := range cube.spare {
		m.sendBothWays([]int32{cube.rank(pair, 0), cube.rank(pair, 1)}, size)
	}
	for dimension := range cube.dimensions {
		m.sendAcross(cube, dimension, 1, size, 1)
	}
}

// halvingDoubling is Rabenseifner's algorithm. It swaps half of the vector at
// distance 1, a quarter at 2 and so on, then retraces those steps to spread the sums.
func (m *Matrix) halvingDoubling(cube hypercube, size int64) {
	for pair := range cube.spare {
		// The two swap halves, the odd one hands over its sums, and at the end it gets the result.
		even, odd := cube.rank(pair, 0), cube.rank(pair, 1)
		m.send(odd, even, size, 2)
		m.send(even, odd, size+size/2, 2)
	}
	for dimension := range cube.dimensions {
		m.sendAcross(cube, dimension, 0, size>>dimension, 2)
	}
}
