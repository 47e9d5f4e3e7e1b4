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

// Below returns the set of the numbers from 0 to limit-1.
func Below(limit int) Set {
	s := make(Set, (limit+wordBits-1)/wordBits)
	for i := range s {
		s[i] = 1<<min(limit-i*wordBits, wordBits) - 1
	}
	return s
}

// Take removes the lowest members and appends them to taken, until that holds want or the set is empty.
func (s Set) Take(taken []int, want int) []int {
	for i := range s {
		for ; s[i] != 0 && len(taken) < want; s[i] &= s[i] - 1 {
			taken = append(taken, i*wordBits+bits.TrailingZeros64(s[i]))
		}
	}
	return taken
}
