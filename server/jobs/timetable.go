package jobs

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// timetableLead is the time that a new timetable gets to reach every node before it counts.
const timetableLead = 10 * time.Millisecond

// rotation has a bit for each turn in which a job runs. With no length, every job always does.
type rotation struct {
	length int
	turns  map[coscheduler.JobID]uint64
}

// setTurns tells the nodes of the jobs whose turns have changed, and no others.
func (s *Service) setTurns(turns [][]coscheduler.JobID) {
	before := s.rotation
	s.rotation = rotation{len(turns), make(map[coscheduler.JobID]uint64, len(before.turns))}
	for turn, running := range turns {
		for _, id := range running {
			s.rotation.turns[id] |= 1 << turn
		}
	}
	if before.length == s.rotation.length && maps.Equal(before.turns, s.rotation.turns) {
		return
	}
	s.nameNextTurn()
	for _, j := range s.launched {
		if launch := j.stored.Launch; launch != nil && (before.length != s.rotation.length || before.turns[j.wish.ID] != s.rotation.turns[j.wish.ID]) {
			s.wakePosts(launch)
		}
	}
}

// chooseReference names a connected node as the one whose clock counts.
func (s *Service) chooseReference() {
	s.reference = nil
	for _, p := range s.posts {
		if s.reference = cmp.Or(s.reference, p.line); len(p.shares) > 0 {
			p.wake()
		}
	}
	s.nameNextTurn()
}

func (s *Service) nameNextTurn() {
	if s.reference != nil {
		s.from = int64((time.Since(s.reference.zero)+timetableLead)/s.Queue.Slice) + 1
	}
}

// timetableFor returns the rotation as a node with these jobs needs it. If that is as it was, so is its first turn.
func (s *Service) timetableFor(here []*job, was protocol.Timetable) protocol.Timetable {
	timetable := protocol.Timetable{Slice: s.Queue.Slice}
	if s.reference == nil {
		return timetable
	}
	rows, anyWaits := make([][]string, s.rotation.length), false
	for turn := range rows {
		rows[turn] = []string{}
		for _, j := range here {
			// A job that is ending runs always, so that it can.
			if s.rotation.turns[j.wish.ID]&(1<<turn) != 0 || j.stored.Launch.Phase == protocol.Ended {
				rows[turn] = append(rows[turn], j.stored.Launch.ID)
			} else {
				anyWaits = true
			}
		}
	}
	if timetable.Reference = s.reference.peer; anyWaits {
		timetable.From, timetable.Rows = s.from, rows
	}
	if timetable.Reference == was.Reference && slices.EqualFunc(timetable.Rows, was.Rows, slices.Equal) {
		timetable.From = was.From
	}
	return timetable
}
