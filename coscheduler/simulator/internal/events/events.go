// Package events is virtual time: timers that fire in order, ties in the order that they were set.
package events

import (
	"math"
	"time"
)

// Horizon is later than any simulation may run, and far enough from overflow to be added to itself.
const Horizon = time.Duration(math.MaxInt64 / 4)

// Nanoseconds rounds a length of time, and keeps it within the Horizon.
func Nanoseconds(length float64) time.Duration {
	if !(length < float64(Horizon)) {
		return Horizon
	}
	return time.Duration(max(length, 0) + 0.5)
}

// Handler is what happens when a timer fires.
type Handler interface{ Fire() }

// Func is a function as a Handler.
type Func func()

// Fire calls the function.
func (f Func) Fire() { f() }

// Timer can be set any number of times. It must not be copied while it is set.
type Timer struct {
	Handler Handler
	// slot is zero, or one more than the timer's place in the heap, or minus that in Clock.instant.
	slot int
}

// IsSet reports whether the timer has yet to fire.
func (t *Timer) IsSet() bool { return t.slot != 0 }

type entry struct {
	at    time.Duration
	order uint64
	timer *Timer
}

func (e *entry) before(other *entry) bool {
	return e.at < other.at || (e.at == other.at && e.order < other.order)
}

// Clock holds the timers. Its heap is written out because it is the simulator's innermost loop.
type Clock struct {
	Now  time.Duration
	heap []entry
	sets uint64
	// spent says that the top of the heap has fired. Its place goes to the next timer to be set, which saves a sift.
	spent bool
	// instant has the timers that were set with no delay, which need no sorting. So many have fired, and stopped ones are nil.
	instant []*Timer
	fired   int
}

// After sets the timer, in place of any earlier setting.
func (c *Clock) After(delay time.Duration, t *Timer) {
	if delay <= 0 || t.slot < 0 {
		c.Stop(t)
	}
	switch {
	case delay <= 0:
		c.instant = append(c.instant, t)
		t.slot = -len(c.instant)
		return
	case t.IsSet():
	case c.spent:
		t.slot, c.spent = 1, false
	default:
		c.heap = append(c.heap, entry{})
		t.slot = len(c.heap)
	}
	c.sets++
	c.settle(t.slot-1, entry{c.Now + min(delay, Horizon), c.sets, t})
}

// Stop keeps the timer from firing.
func (c *Clock) Stop(t *Timer) {
	if t.slot > 0 {
		c.remove(t.slot - 1)
	} else if t.slot < 0 {
		c.instant[-t.slot-1] = nil
	}
	t.slot = 0
}

// Step moves on to the next timer and fires it. It reports whether there was one.
func (c *Clock) Step() bool {
	for c.fired < len(c.instant) && !c.heapIsDue() {
		next := c.instant[c.fired]
		if c.fired++; c.fired == len(c.instant) {
			c.instant, c.fired = c.instant[:0], 0
		}
		if next != nil {
			next.slot = 0
			next.Handler.Fire()
			return true
		}
	}
	if c.spent {
		c.remove(0)
	}
	if c.spent = len(c.heap) > 0; !c.spent {
		return false
	}
	next := c.heap[0]
	c.Now, next.timer.slot = next.at, 0
	next.timer.Handler.Fire()
	return true
}

// heapIsDue reports whether a timer is left that was set for this instant at an earlier one.
func (c *Clock) heapIsDue() bool {
	isDue := func(i int) bool { return i < len(c.heap) && c.heap[i].at == c.Now }
	if c.spent {
		return isDue(1) || isDue(2)
	}
	return isDue(0)
}

func (c *Clock) remove(hole int) {
	last := c.heap[len(c.heap)-1]
	if c.heap = c.heap[:len(c.heap)-1]; hole < len(c.heap) {
		c.settle(hole, last)
	}
}

// settle puts e in the hole, or as far up or down from it as it belongs.
func (c *Clock) settle(hole int, e entry) {
	heap := c.heap
	fill := func(from int) {
		heap[hole] = heap[from]
		heap[hole].timer.slot, hole = hole+1, from
	}
	for hole > 0 && e.before(&heap[(hole-1)/2]) {
		fill((hole - 1) / 2)
	}
	for child := 2*hole + 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&e) {
			break
		}
		fill(child)
	}
	heap[hole], e.timer.slot = e, hole+1
}
