package jobs

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// timetableLead is the time that a new timetable gets to reach every node before it counts.
const timetableLead = 10 * time.Millisecond

func (s *Service) setTurns(turns [][]coscheduler.JobID) {
	if !slices.EqualFunc(turns, s.turns, slices.Equal) {
		s.turns = turns
		s.retime()
	}
}

// retime names the turn from which the rotation counts, and a reference if there is none.
func (s *Service) retime() {
	for _, p := range s.posts {
		if s.reference == nil {
			s.reference = p.line
		}
		if len(p.shares) > 0 {
			p.wake()
		}
	}
	if s.reference != nil {
		s.from = int64((time.Since(s.reference.zero)+timetableLead)/s.Queue.Slice) + 1
	}
}

// timetableFor returns the rotation as a node with these jobs needs it.
func (s *Service) timetableFor(here []*job) protocol.Timetable {
	timetable := protocol.Timetable{Slice: s.Queue.Slice}
	if s.reference == nil {
		return timetable
	}
	rows, anyWaits := make([][]string, len(s.turns)), false
	for turn, running := range s.turns {
		rows[turn] = []string{}
		for _, j := range here {
			// A job that is ending runs always, so that it can.
			if _, runs := slices.BinarySearch(running, j.wish.ID); runs || j.stored.Launch.Phase == protocol.Ended {
				rows[turn] = append(rows[turn], j.stored.Launch.ID)
			} else {
				anyWaits = true
			}
		}
	}
	if timetable.Reference = s.reference.peer; anyWaits {
		timetable.From, timetable.Rows = s.from, rows
	}
	return timetable
}
