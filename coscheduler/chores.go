package coscheduler

import "slices"

// chore is something to do for a running job, which is put off until its result is needed.
type chore int

const (
	// redeal is for a job whose rivals, or their turns, have changed.
	redeal chore = iota
	// sink is for a job that may have room in an earlier slot.
	sink
	// retell is for a job whose turns Retimed has not yet reported.
	retell
	chores
)

// note lists a job for a chore, unless it is listed.
func (s *Scheduler) note(c chore, e *entry) {
	if e.noted[c] == 0 {
		s.pending[c] = append(s.pending[c], e)
		e.noted[c] = len(s.pending[c])
	}
}

// excuse takes a job off all lists.
func (s *Scheduler) excuse(e *entry) {
	for c, place := range e.noted {
		if list := s.pending[c]; place > 0 {
			last := list[len(list)-1]
			list[place-1], last.noted[c] = last, place
			s.pending[c], e.noted[c] = list[:len(list)-1], 0
		}
	}
}

// takeDue empties a chore's list, and returns it in the order in which the jobs are due. It holds until the next call.
func (s *Scheduler) takeDue(c chore) []*entry {
	s.taken, s.pending[c] = s.pending[c], s.taken[:0]
	for _, e := range s.taken {
		e.noted[c] = 0
	}
	slices.SortFunc(s.taken, compareDue)
	return s.taken
}
