package coscheduler

import (
	"math/bits"
	"slices"
)

// maxTurns bounds the rotation, so that a job's turns are the bits of one word.
const maxTurns = 64

func (e *entry) meetRivals() {
	for _, own := range e.holdings {
		if !own.node.timeShared() {
			continue
		}
		for _, h := range own.node.holdings {
			// A job is added to its rival's list last, which shows at once whether they have met.
			other := h.job
			met := len(other.rivals) > 0 && other.rivals[len(other.rivals)-1] == e
			if other != e && !met && !other.stranded && h.cpus.Meets(own.cpus) {
				e.rivals, other.rivals = append(e.rivals, other), append(other.rivals, e)
			}
		}
	}
}

func (e *entry) leaveRivals() {
	for _, other := range e.rivals {
		at := slices.Index(other.rivals, e)
		other.rivals = slices.Delete(other.rivals, at, at+1)
	}
	e.rivals = nil
}

// rivalSlots has a bit for each slot in which some of the job's CPUs are another's.
func (e *entry) rivalSlots() (slots uint64) {
	for _, other := range e.rivals {
		slots |= 1 << other.slot
	}
	return slots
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
			if e.slot == 0 {
				continue
			}
			if slot := lowestSlot(e.rivalSlots() | promised); slot < e.slot {
				e.slot, again, moved = slot, true, true
			}
		}
	}
	if moved {
		s.freed++
		s.changed()
	}
}
