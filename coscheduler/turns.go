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

// deal gives each job its slot's turn, and then every other turn that no rival has who is due earlier.
// Only the slots in which a job shares a CPU need a turn. A change spreads from rival to rival, as far as it has to.
func (s *Scheduler) deal() {
	contested := max(s.toContest, 1)
	rotated := contested != s.contested
	if s.contested = contested; rotated {
		for _, c := range s.cohorts {
			for i := 0; c.missed > 0 && i < len(c.jobs); i++ {
				s.note(redeal, c.jobs[i])
			}
		}
	}
	for len(s.pending[redeal]) > 0 {
		for _, e := range s.takeDue(redeal) {
			if s.dealTo(e) || rotated {
				s.retime(e)
			}
		}
	}
}

// dealTo reports whether the job's turns have changed.
func (s *Scheduler) dealTo(e *entry) bool {
	missed := e.rivalSlots
	asGuest := s.contested &^ (missed | 1<<e.slot)
	for _, other := range e.rivals {
		if taken := asGuest &^ other.missed; taken != 0 && compareDue(other, e) < 0 {
			missed, asGuest = missed|taken, asGuest&^taken
		}
	}
	changed := missed ^ e.missed
	for _, other := range e.rivals {
		if changed&^other.rivalSlots != 0 || asGuest&^other.missed != 0 {
			s.note(redeal, other)
		}
	}
	e.missed = missed
	return changed != 0
}

// retime brings all that follows from a job's turns up to date.
func (s *Scheduler) retime(e *entry) {
	if missed := bits.OnesCount64(e.missed); missed != e.cohort.missed {
		left := e.left()
		s.leaveCohort(e)
		s.joinCohort(e, missed, left)
	}
	e.endsAt = s.expectedEnd(e)
	for _, h := range e.holdings {
		h.node.stale.Add(h.cpus)
	}
	s.note(retell, e)
}

// rotation is the number of turns.
func (s *Scheduler) rotation() int { return bits.OnesCount64(s.contested) }

// turnOf is the turn of a slot, if that is contested.
func (s *Scheduler) turnOf(slot int) int { return bits.OnesCount64(s.contested & (1<<slot - 1)) }

// Rota is when a job runs: Turns has a bit for each of the Rotation's slices in which it does.
type Rota struct {
	Turns    uint64
	Rotation int
}

func (s *Scheduler) rotaOf(e *entry) Rota {
	rota := Rota{Rotation: s.rotation()}
	for slots := s.contested &^ e.missed; slots != 0; slots &= slots - 1 {
		rota.Turns |= 1 << s.turnOf(bits.TrailingZeros64(slots))
	}
	return rota
}

// Retimed yields the jobs that have started, or whose turns may have changed, since it was last read.
// A job that ran in every turn and still does is left out. Unlike Turns it suits a caller that asks after every event.
func (s *Scheduler) Retimed() iter.Seq2[JobID, Rota] {
	return func(yield func(JobID, Rota) bool) {
		s.deal()
		for _, e := range s.takeDue(retell) {
			if !yield(e.ID, s.rotaOf(e)) {
				return
			}
		}
	}
}

// Turns returns the rotation. Each entry is one slice, and lists all jobs that run then, in rising order.
// It is nil when every job always runs.
func (s *Scheduler) Turns() [][]JobID {
	if s.deal(); s.rotation() == 1 {
		return nil
	}
	turns := make([][]JobID, s.rotation())
	for _, e := range s.runningByID() {
		for own := s.rotaOf(e).Turns; own != 0; own &= own - 1 {
			turn := bits.TrailingZeros64(own)
			turns[turn] = append(turns[turn], e.ID)
		}
	}
	return turns
}

func (s *Scheduler) runningByID() []*entry {
	return slices.SortedFunc(s.running(), func(a, b *entry) int { return cmp.Compare(a.ID, b.ID) })
}

// Slots returns the slots in use, for display.
func (s *Scheduler) Slots() []Slot {
	s.deal()
	slots := make([]Slot, min(s.rotation(), s.runningJobs))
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
