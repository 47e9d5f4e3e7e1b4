package coscheduler

import "math/bits"

// maxTurns bounds the rotation, so that a job's turns are the bits of one word.
const maxTurns = 64

func (e *entry) meetRivals() {
	for _, own := range e.holdings {
		for _, h := range own.overlaps {
			if other := h.job; other != e && !other.stranded && !endsWith(other.rivals, e) {
				e.rivals, other.rivals = append(e.rivals, other), append(other.rivals, e)
				e.rivalSlots, other.rivalSlots = e.rivalSlots|1<<other.slot, other.rivalSlots|1<<e.slot
			}
		}
	}
}

func (e *entry) leaveRivals() {
	for _, other := range e.rivals {
		other.rivals, other.rivalSlots = without(other.rivals, e), 0
		for _, remaining := range other.rivals {
			other.rivalSlots |= 1 << remaining.slot
		}
	}
	e.rivals, e.rivalSlots = e.rivals[:0], 0
}

func (s *Scheduler) move(e *entry, slot int) {
	e.leaveRivals()
	e.slot = slot
	e.meetRivals()
	s.reblock(e)
}

func lowestSlot(barred uint64) int { return min(bits.TrailingZeros64(^barred), maxTurns-1) }

// settle merges slots: every job sinks to the first slot in which its CPUs are idle, unless that is promised to the head.
func (s *Scheduler) settle() {
	var promised uint64
	if s.promise.made {
		promised = 1 << s.promise.slot
	}
	moved := false
	for again := true; again; {
		again = false
		for _, e := range s.running {
			if lower := uint64(1)<<uint(e.slot) - 1; lower&^(e.rivalSlots|promised) != 0 {
				s.move(e, lowestSlot(e.rivalSlots|promised))
				again, moved = true, true
			}
		}
	}
	if moved {
		s.freed++
		s.changed()
	}
}
