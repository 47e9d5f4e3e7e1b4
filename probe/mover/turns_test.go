//go:build linux

package mover

import (
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

func TestOverdueTurnsShareAWindowThatGrowsUntilTheyAreReleased(t *testing.T) {
	const size = 1 << 30
	ts := &turns{byID: map[int]*turn{}, early: map[*stream]bool{}}
	// The time is far off, so that however slowly the test runs, no window doubles unasked.
	notYet := time.Now().Add(time.Hour)
	granted := func(id int, overdue time.Duration) int64 {
		if ts.byID[id] == nil {
			ts.byID[id] = &turn{Turn: protocol.Turn{ID: id, Until: size, Awaits: 1}, stream: &stream{start: func() {}}}
		}
		if ts.byID[id].dueAt = notYet; overdue > 0 {
			ts.byID[id].dueAt = time.Now().Add(-overdue)
		}
		ts.grant(ts.byID[id])
		return ts.byID[id].stream.limit.Load()
	}
	if first, second := granted(1, 0), granted(2, 0); first != firstWindow || second != firstWindow/2 {
		t.Errorf("two turns that are due get %d and %d", first, second)
	}
	if later := granted(2, 4*doubleAfter); later < 8*firstWindow {
		t.Errorf("after four doublings, half of the window is %d", later)
	}
	if ts.release(1); ts.byID[1].stream.limit.Load() != size || len(ts.early) != 1 {
		t.Error("a released turn should have all of its bytes, and no part of the window")
	}
	if ts.byID[2].Urgent = true; granted(2, 0) != size || len(ts.early) != 0 {
		t.Error("so should an urgent one that is due")
	}
}
