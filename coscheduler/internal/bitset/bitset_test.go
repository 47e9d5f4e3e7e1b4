package bitset

import (
	"slices"
	"testing"
)

func TestSetsSpanWords(t *testing.T) {
	s := Below(128)
	s.Remove(Below(63))
	s.Add(Of([]int{5, 200}))
	if s.Count() != 67 || !s.Meets(Of([]int{200})) || s.Meets(Of([]int{4, 128, 500})) {
		t.Errorf("the set is %b", s)
	}
	if got := s.Take([]int{1}, 4); !slices.Equal(got, []int{1, 5, 63, 64}) || s.Count() != 64 {
		t.Errorf("took %v, and left %d", got, s.Count())
	}
}
