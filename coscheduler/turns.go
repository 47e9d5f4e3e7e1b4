package coscheduler

import (
	"cmp"
	"iter"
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

// deal gives each job its slot's turn, and then every other turn that none of its rivals has.
// Only the slots in which a job shares a CPU need a turn.
func (s *Scheduler) deal() {
	if s.rotation > 0 {
		return
	}
	var contested uint64
	for _, e := range s.running {
		contested |= e.rivalSlots
		e.turns = ^e.rivalSlots
	}
	if contested != 0 {
		s.numberRunning()
	}
	s.contested = max(contested, 1)
	s.rotation, s.told = bits.OnesCount64(s.contested), false
	for _, e := range s.running {
		e.turns &= s.contested
		if asGuest := e.turns &^ (1 << e.slot); asGuest != 0 {
			for _, other := range e.rivals {
				other.turns &^= asGuest
			}
		}
		e.pace = float64(bits.OnesCount64(e.turns)) / float64(s.rotation)
	}
}

// turnOf is the turn of a slot, if that is contested.
func (s *Scheduler) turnOf(slot int) int { return bits.OnesCount64(s.contested & (1<<slot - 1)) }

// Rota is when a job runs: Turns has a bit for each of the Rotation's slices in which it does.
type Rota struct {
	Turns    uint64
	Rotation int
}

func (s *Scheduler) rotaOf(e *entry) Rota {
	rota := Rota{Rotation: s.rotation}
	for slots := e.turns; slots != 0; slots &= slots - 1 {
		rota.Turns |= 1 << s.turnOf(bits.TrailingZeros64(slots))
	}
	return rota
}

// Retimed yields the jobs that have started, or whose turns may have changed, since it was last read to the end.
// Unlike Turns it suits a caller that asks after every event.
func (s *Scheduler) Retimed() iter.Seq2[JobID, Rota] {
	return func(yield func(JobID, Rota) bool) {
		if s.deal(); s.told {
			return
		}
		for _, e := range s.running {
			if now := (dealt{e.turns, s.contested}); now != e.told {
				if e.told = now; !yield(e.ID, s.rotaOf(e)) {
					return
				}
			}
		}
		s.told = true
	}
}

// dealt is a job's turns among all that there are.
type dealt struct{ turns, contested uint64 }

// Turns returns the rotation. Each entry is one slice, and lists all jobs that run then, in rising order.
// It is nil when every job always runs.
func (s *Scheduler) Turns() [][]JobID {
	if s.deal(); s.rotation == 1 {
		return nil
	}
	turns := make([][]JobID, s.rotation)
	for _, e := range s.runningByID() {
		for own := s.rotaOf(e).Turns; own != 0; own &= own - 1 {
			turn := bits.TrailingZeros64(own)
			turns[turn] = append(turns[turn], e.ID)
		}
	}
	return turns
}

func (s *Scheduler) runningByID() []*entry {
	return slices.SortedFunc(slices.Values(s.running), func(a, b *entry) int { return cmp.Compare(a.ID, b.ID) })
}

// Slots returns the slots in use, for display.
func (s *Scheduler) Slots() []Slot {
	s.deal()
	slots := make([]Slot, min(s.rotation, len(s.running)))
	for _, e := range s.runningByID() {
		for i := range slots {
			slot := &slots[i]
			slot.Share = 1 / float64(len(slots))
			if min(s.turnOf(e.slot), len(slots)-1) == i {
				slot.Jobs = append(slot.Jobs, e.ID)
			} else if s.rotaOf(e).Turns&(1<<i) != 0 {
				slot.Guests = append(slot.Guests, e.ID)
			}
		}
	}
	return slots
}
