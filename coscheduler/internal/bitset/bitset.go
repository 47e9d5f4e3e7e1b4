// Package bitset holds sets of small numbers, such as the CPUs of a node.
package bitset

import (
	"iter"
	"math/bits"
)

const wordBits = 64

// Set grows as needed. The zero Set is empty.
type Set struct {
	words []uint64
	count int
}

// Sparse is a set that never changes. It has only the words in use, so that a few high numbers cost little.
type Sparse []word

type word struct {
	at   int
	bits uint64
}

// Of returns the set of some numbers, none of them negative.
func Of(numbers []int) (s Sparse) {
	for _, number := range numbers {
		if len(s) == 0 || s[len(s)-1].at != number/wordBits {
			s = append(s, word{at: number / wordBits})
		}
		s[len(s)-1].bits |= 1 << (number % wordBits)
	}
	return s
}

// Below returns the set of the numbers from 0 to limit-1.
func Below(limit int) Set {
	s := Set{make([]uint64, (limit+wordBits-1)/wordBits), limit}
	for i := range s.words {
		s.words[i] = 1<<min(limit-i*wordBits, wordBits) - 1
	}
	return s
}

// Count returns the number of members.
func (s *Set) Count() int { return s.count }

// Copy replaces the members with those of other.
func (s *Set) Copy(other Set) { s.words, s.count = append(s.words[:0], other.words...), other.count }

// Add adds the members of other.
func (s *Set) Add(other Sparse) {
	for _, w := range other {
		if w.at >= len(s.words) {
			s.words = append(s.words, make([]uint64, w.at+1-len(s.words))...)
		}
		s.count += bits.OnesCount64(w.bits &^ s.words[w.at])
		s.words[w.at] |= w.bits
	}
}

// Remove removes the members of other.
func (s *Set) Remove(other Sparse) {
	for _, w := range other {
		if w.at < len(s.words) {
			s.clear(w.at, w.bits)
		}
	}
}

// Subtract removes the members of other.
func (s *Set) Subtract(other Set) {
	for at := range min(len(s.words), len(other.words)) {
		s.clear(at, other.words[at])
	}
}

func (s *Set) clear(at int, members uint64) {
	s.count -= bits.OnesCount64(s.words[at] & members)
	s.words[at] &^= members
}

// Meets reports whether the two sets have a member in common.
func (s *Set) Meets(other Sparse) bool {
	for _, w := range other {
		if w.at < len(s.words) && s.words[w.at]&w.bits != 0 {
			return true
		}
	}
	return false
}

// Under yields the members that are less than limit, in rising order.
func (s *Set) Under(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, members := range s.words {
			for ; members != 0; members &= members - 1 {
				if member := at*wordBits + bits.TrailingZeros64(members); member >= limit || !yield(member) {
					return
				}
			}
		}
	}
}

// Lowest appends the lowest members to taken, until that holds want or there are no more.
func (s *Set) Lowest(taken []int, want int) []int {
	for member := range s.Under(len(s.words) * wordBits) {
		if len(taken) >= want {
			break
		}
		taken = append(taken, member)
	}
	return taken
}
