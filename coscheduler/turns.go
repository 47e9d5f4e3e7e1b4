package coscheduler

import (
	"math/bits"
	"slices"
)

// Slot is a row of the matrix.
type Slot struct {
	// Share is the slot's part of the time.
	Share float64
	// Jobs are the slot's own. Guests belong to other slots, and run in this one too.
	Jobs, Guests []JobID
}

// contested has a bit for each slot that has a job which shares a CPU. Only those slots need a turn.
func (s *Scheduler) contested() (slots uint64) {
	for _, e := range s.running {
		if len(e.rivals) > 0 {
			slots |= 1 << e.slot
		}
	}
	return slots
}

// ownTurn is the turn of the job's slot, if that is contested.
func (e *entry) ownTurn(contested uint64) int { return bits.OnesCount64(contested & (1<<e.slot - 1)) }

// deal gives each job its slot's turn, and then every other turn that none of its rivals has.
func (s *Scheduler) deal() {
	if s.rotation > 0 {
		return
	}
	contested := s.contested()
	s.rotation = max(bits.OnesCount64(contested), 1)
	if contested != 0 {
		s.numberRunning()
	}
	for _, e := range s.running {
		e.turns = 1 << e.ownTurn(contested)
	}
	for _, e := range s.running {
		e.turns = 1<<s.rotation - 1
		for _, other := range e.rivals {
			e.turns &^= other.turns
		}
		e.pace = float64(bits.OnesCount64(e.turns)) / float64(s.rotation)
	}
}

// Turns returns the rotation. Each entry is one slice, and lists all jobs that run then, in rising order.
// It is nil when every job always runs.
func (s *Scheduler) Turns() [][]JobID {
	if s.deal(); s.rotation == 1 {
		return nil
	}
	turns := make([][]JobID, s.rotation)
	for turn := range turns {
		turns[turn] = make([]JobID, 0, len(s.running))
		for _, e := range s.running {
			if e.turns&(1<<turn) != 0 {
				turns[turn] = append(turns[turn], e.ID)
			}
		}
		slices.Sort(turns[turn])
	}
	return turns
}

// Slots returns the slots in use, for display.
func (s *Scheduler) Slots() []Slot {
	s.deal()
	contested := s.contested()
	slots := make([]Slot, bits.OnesCount64(contested))
	if contested == 0 && len(s.running) > 0 {
		slots = make([]Slot, 1)
	}
	for i := range slots {
		slot := &slots[i]
		slot.Share = 1 / float64(len(slots))
		for _, e := range s.running {
			if min(e.ownTurn(contested), len(slots)-1) == i {
				slot.Jobs = append(slot.Jobs, e.ID)
			} else if e.turns&(1<<i) != 0 {
				slot.Guests = append(slot.Guests, e.ID)
			}
		}
		slices.Sort(slot.Jobs)
		slices.Sort(slot.Guests)
	}
	return slots
}
