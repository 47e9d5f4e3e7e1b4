package coscheduler

import "math/bits"

// maxTurns bounds the rotation, so that a job's turns are the bits of one word.
const maxTurns = 64

func (s *Scheduler) meetRivals(e *entry) {
	for _, own := range e.holdings {
		for _, h := range own.overlaps {
			if other := h.job; other != e && !other.stranded && !endsWith(other.rivals, e) {
				e.rivals, other.rivals = append(e.rivals, other), append(other.rivals, e)
				s.setRivalSlots(other, other.rivalSlots|1<<e.slot)
				s.setRivalSlots(e, e.rivalSlots|1<<other.slot)
			}
		}
	}
	s.note(sink, e)
}

func (s *Scheduler) leaveRivals(e *entry) {
	for _, other := range e.rivals {
		other.rivals = without(other.rivals, e)
		var slots uint64
		for _, remaining := range other.rivals {
			slots |= 1 << remaining.slot
		}
		if s.setRivalSlots(other, slots); lowestSlot(slots) < other.slot {
			s.note(sink, other)
		}
	}
	e.rivals = e.rivals[:0]
	s.setRivalSlots(e, 0)
}

// setRivalSlots is called whenever a job's rivals change.
func (s *Scheduler) setRivalSlots(e *entry, slots uint64) {
	if e.rivalSlots != 0 {
		s.sharers[e.slot]--
	}
	s.toContest &^= 1 << e.slot
	if e.rivalSlots = slots; slots != 0 {
		s.sharers[e.slot]++
	}
	if s.sharers[e.slot] > 0 {
		s.toContest |= 1 << e.slot
	}
	s.note(redeal, e)
}

func (s *Scheduler) move(e *entry, slot int) {
	s.leaveRivals(e)
	e.slot = slot
	s.meetRivals(e)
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
		for _, e := range s.takeDue(sink) {
			if slot := lowestSlot(e.rivalSlots | promised); slot < e.slot {
				s.move(e, slot)
				again, moved = true, true
			} else if lowestSlot(e.rivalSlots) < e.slot {
				s.note(sink, e)
			}
		}
	}
	if moved {
		s.freed++
		s.changed()
	}
}
