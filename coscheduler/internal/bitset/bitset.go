// Package bitset holds sets of small numbers, such as the CPUs of a node.
package bitset

import "math/bits"

const wordBits = 64

// Set is empty when nil, and grows as needed.
type Set []uint64

// Of returns the set of some numbers, none of them negative.
func Of(numbers []int) Set {
	var s Set
	for _, number := range numbers {
		s.grow(number/wordBits + 1)
		s[number/wordBits] |= 1 << (number % wordBits)
	}
	return s
}

func (s *Set) grow(words int) {
	if len(*s) < words {
		*s = append(*s, make(Set, words-len(*s))...)
	}
}

// Add adds the members of other.
func (s *Set) Add(other Set) {
	s.grow(len(other))
	for i, word := range other {
		(*s)[i] |= word
	}
}

// Remove removes the members of other.
func (s Set) Remove(other Set) {
	for i := range min(len(s), len(other)) {
		s[i] &^= other[i]
	}
}

// Meets reports whether the two sets have a member in common.
func (s Set) Meets(other Set) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Count returns the number of members.
func (s Set) Count() (count int) {
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// Claim adds the lowest numbers below limit that the set lacks, and appends them to claimed until that holds want.
func (s *Set) Claim(claimed []int, want, limit int) []int {
	s.grow((limit + wordBits - 1) / wordBits)
	for i, word := range *s {
		for lacking := ^word; lacking != 0; lacking &= lacking - 1 {
			number := i*wordBits + bits.TrailingZeros64(lacking)
			if number >= limit || len(claimed) >= want {
				return claimed
			}
			(*s)[i] |= lacking & -lacking
			claimed = append(claimed, number)
		}
	}
	return claimed
}
