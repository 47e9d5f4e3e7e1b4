package traffic

import (
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// How the faces of a rank's piece compare.
const (
	equalFaces = "equal"
	// scaledFaces cuts a square or a cube: the more pieces along an axis, the larger the faces across it.
	scaledFaces = "scaled"
)

func planHalo2D(s *spec) plan { return planHalo(s, 2, s.choice("faces", equalFaces, scaledFaces)) }

func planHalo3D(s *spec) plan { return planHalo(s, 3, s.choice("faces", scaledFaces, equalFaces)) }

func planHalo(s *spec, axes int, faces string) plan {
	shape := s.grid(axes)
	open, size := s.flag("open"), s.size("size", 256*cluster.KiB)
	ranks := s.fixRanks("the grid", shape)
	return plan{ranks: ranks, flows: 2 * axes * ranks, step: func(m *Matrix) {
		for axis, length := range shape {
			face := size
			if faces == scaledFaces {
				face = fraction(size, length, slices.Max(shape))
			}
			for row := range shape.groups(axis) {
				m.sendBothWays(row, face)
				if !open {
					m.sendBothWays([]int32{row[length-1], row[0]}, face)
				}
			}
		}
	}}
}

// grid returns the grid given, or else the default one for the ranks.
func (s *spec) grid(axes int) grid {
	text, given := s.value(gridPart)
	if !given {
		return balancedGrid(s.needRanks(), axes)
	}
	lengths := strings.SplitN(strings.ReplaceAll(text, "×", "x"), "x", axes+1)
	if len(lengths) != axes {
		s.failf("the grid %.40q should have %d axes", text, axes)
	}
	var shape grid
	for _, length := range lengths {
		shape = append(shape, s.parseCount(gridPart, length, MaxRanks))
	}
	return shape
}

// sendBothWays has each member of a chain send to the one before and the one after.
func (m *Matrix) sendBothWays(chain []int32, bytes int64) {
	for i := 1; i < len(chain); i++ {
		m.send(chain[i-1], chain[i], bytes, 1)
		m.send(chain[i], chain[i-1], bytes, 1)
	}
}

// fraction returns size × numerator / denominator, without overflow in between.
func fraction(size int64, numerator, denominator int) int64 {
	n, d := int64(numerator), int64(denominator)
	return size/d*n + size%d*n/d
}
