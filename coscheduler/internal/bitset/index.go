package bitset

import (
	"iter"
	"math/bits"
	"slices"
)

// Index finds, among many small sets, those that meet another. Each is known by its owner. The zero Index is empty.
type Index[Owner comparable] struct{ byWord [][]owned[Owner] }

type owned[Owner comparable] struct {
	bits  uint64
	owner Owner
}

// Insert adds a set.
func (x *Index[Owner]) Insert(set Sparse, owner Owner) {
	for _, w := range set {
		if w.at >= len(x.byWord) {
			x.byWord = append(x.byWord, make([][]owned[Owner], w.at+1-len(x.byWord))...)
		}
		x.byWord[w.at] = append(x.byWord[w.at], owned[Owner]{w.bits, owner})
	}
}

// Delete removes a set that was inserted.
func (x *Index[Owner]) Delete(set Sparse, owner Owner) {
	for _, w := range set {
		at := slices.Index(x.byWord[w.at], owned[Owner]{w.bits, owner})
		x.byWord[w.at] = slices.Delete(x.byWord[w.at], at, at+1)
	}
}

// Meeting yields the owners of the sets that meet this one, some of them more than once.
func (x *Index[Owner]) Meeting(set Sparse) iter.Seq[Owner] {
	return func(yield func(Owner) bool) {
		for _, w := range set {
			if w.at >= len(x.byWord) {
				continue
			}
			for _, other := range x.byWord[w.at] {
				if other.bits&w.bits != 0 && !yield(other.owner) {
					return
				}
			}
		}
	}
}

// Owners yields each member of a set with the owner of every set that has it too.
func (x *Index[Owner]) Owners(set *Set) iter.Seq2[int, Owner] {
	return func(yield func(int, Owner) bool) {
		for at, members := range set.words[:min(len(set.words), len(x.byWord))] {
			if members == 0 {
				continue
			}
			for _, other := range x.byWord[at] {
				for both := other.bits & members; both != 0; both &= both - 1 {
					if !yield(at*wordBits+bits.TrailingZeros64(both), other.owner) {
						return
					}
				}
			}
		}
	}
}
