// Package ordered keeps a line of waiting things, in which the first one that is short enough is found quickly.
package ordered

import (
	"cmp"
	"math/rand/v2"
	"time"
)

// Key is a place in line. No two things have the same Serial.
type Key struct {
	Since  time.Duration
	Serial uint64
}

// Compare orders keys by Since, and then by Serial.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Since, other.Since), cmp.Compare(k.Serial, other.Serial))
}

// Line is a treap whose nodes know the shortest length below them. The zero Line is empty.
type Line[T any] struct {
	root    *node[T]
	heights rand.PCG
}

type node[T any] struct {
	key              Key
	height           uint64
	length, shortest time.Duration
	left, right      *node[T]
	value            *T
}

// Insert puts a thing of some length in its place.
func (l *Line[T]) Insert(key Key, length time.Duration, value *T) {
	before, after := l.root.split(key)
	l.root = join(join(before, &node[T]{key: key, height: l.heights.Uint64(), length: length, shortest: length, value: value}), after)
}

// Delete removes the thing at a key, if there is one.
func (l *Line[T]) Delete(key Key) { l.root = l.root.without(key) }

// Empty reports whether nothing is in line.
func (l *Line[T]) Empty() bool { return l.root == nil }

// Shortest returns the least length in a line that is not empty.
func (l *Line[T]) Shortest() time.Duration { return l.root.shortest }

// First returns the first thing that is no longer than most, or nil.
func (l *Line[T]) First(most time.Duration) *T {
	for n := l.root; n != nil && n.shortest <= most; {
		switch {
		case n.left != nil && n.left.shortest <= most:
			n = n.left
		case n.length <= most:
			return n.value
		default:
			n = n.right
		}
	}
	return nil
}

// After returns the first thing behind a key, or nil.
func (l *Line[T]) After(key Key) (next *T) {
	for n := l.root; n != nil; {
		if n.key.Compare(key) > 0 {
			next, n = n.value, n.left
		} else {
			n = n.right
		}
	}
	return next
}

func (n *node[T]) summed() *node[T] {
	n.shortest = n.length
	if n.left != nil {
		n.shortest = min(n.shortest, n.left.shortest)
	}
	if n.right != nil {
		n.shortest = min(n.shortest, n.right.shortest)
	}
	return n
}

func (n *node[T]) split(key Key) (before, after *node[T]) {
	if n == nil {
		return nil, nil
	}
	if n.key.Compare(key) < 0 {
		n.right, after = n.right.split(key)
		return n.summed(), after
	}
	before, n.left = n.left.split(key)
	return before, n.summed()
}

func (n *node[T]) without(key Key) *node[T] {
	switch {
	case n == nil:
		return nil
	case key == n.key:
		return join(n.left, n.right)
	case key.Compare(n.key) < 0:
		n.left = n.left.without(key)
	default:
		n.right = n.right.without(key)
	}
	return n.summed()
}

func join[T any](before, after *node[T]) *node[T] {
	if before == nil || after == nil {
		return cmp.Or(before, after)
	}
	if before.height > after.height {
		before.right = join(before.right, after)
		return before.summed()
	}
	after.left = join(before, after.left)
	return after.summed()
}
