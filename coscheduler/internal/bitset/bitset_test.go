package bitset

import (
	"maps"
	"slices"
	"testing"
)

func TestSetsSpanWords(t *testing.T) {
	s := Below(128)
	s.Subtract(Below(63))
	s.Add(Of([]int{200, 5, 64}))
	if s.Count() != 67 || !slices.Equal(slices.Collect(s.Under(65)), []int{5, 63, 64}) || !s.Meets(Of([]int{200})) || s.Meets(Of([]int{4, 128, 500})) {
		t.Errorf("the set is %b", s)
	}
	var copied Set
	copied.Copy(s)
	s.Remove(Of([]int{4, 5, 500}))
	if got := copied.Lowest([]int{1}, 4); !slices.Equal(got, []int{1, 5, 63, 64}) || s.Count() != 66 {
		t.Errorf("the copy's lowest are %v, and the set has %d left", got, s.Count())
	}
}

func TestAnIndexFindsTheSetsThatMeetOne(t *testing.T) {
	var index Index[string]
	index.Insert(Of([]int{1, 130}), "a")
	index.Insert(Of([]int{2, 131}), "b")
	index.Insert(Of([]int{131, 1}), "c")
	index.Delete(Of([]int{1, 130}), "a")
	if got := slices.Collect(index.Meeting(Of([]int{1, 130, 900}))); !slices.Equal(got, []string{"c"}) {
		t.Errorf("it found %v", got)
	}
	few := Below(3)
	if got := maps.Collect(index.Owners(&few)); !maps.Equal(got, map[int]string{1: "c", 2: "b"}) {
		t.Errorf("the owners are %v", got)
	}
}
