//go:build linux

package gang

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// farAhead is more notice than a server ever gives. A later start was reckoned on a clock that has since restarted.
const farAhead = 10 * time.Second

// timetables are the one in force and those that wait for their turn, in order. All have one slice and one reference.
type timetables []protocol.Timetable

func (t timetables) latest() protocol.Timetable {
	if len(t) == 0 {
		return protocol.Timetable{}
	}
	return t[len(t)-1]
}

func (t timetables) with(next protocol.Timetable) timetables {
	if last := t.latest(); last.Slice != next.Slice || last.Reference.ID != next.Reference.ID {
		return timetables{next}
	}
	return append(slices.DeleteFunc(t, func(old protocol.Timetable) bool { return old.From >= next.From }), next)
}

// since drops those that have been replaced by a turn.
func (t timetables) since(turn int64) timetables {
	for len(t) > 1 && (t[1].From <= turn || t[1].From > turn+1+int64(farAhead/t[1].Slice)) {
		t = t[1:]
	}
	return t
}

func (t timetables) haveRows() bool {
	return t.latest().Slice > 0 && slices.ContainsFunc(t, func(timetable protocol.Timetable) bool { return len(timetable.Rows) > 0 })
}

// allow reports whether a launch runs in a turn, under the first timetable. One that no timetable names would never run, so it always does.
func (t timetables) allow(launch string, turn int64) bool {
	rows := t[0].Rows
	if len(rows) == 0 || !slices.ContainsFunc(t, func(timetable protocol.Timetable) bool { return turnsOf(timetable, launch) > 0 }) {
		return true
	}
	count := int64(len(rows))
	return slices.Contains(rows[(turn%count+count)%count], launch)
}

// Share returns the part of the time that a timetable gives a launch.
func Share(timetable protocol.Timetable, launch string) float64 {
	if turns := turnsOf(timetable, launch); turns > 0 {
		return float64(turns) / float64(len(timetable.Rows))
	}
	return 1
}

func turnsOf(timetable protocol.Timetable, launch string) (turns int) {
	for _, row := range timetable.Rows {
		if slices.Contains(row, launch) {
			turns++
		}
	}
	return turns
}
