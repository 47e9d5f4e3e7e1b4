package jobs

import (
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/store"
)

func TestLongCommandsFillTheQueueUntilOneEnds(t *testing.T) {
	s, long := &Service{jobs: map[int64]*job{}}, client.Job{Command: []string{strings.Repeat("x", maxCommandBytes)}}
	for row := (&store.Job{Answer: long}); s.checkRoom(row) == nil; row = (&store.Job{ID: row.ID + 1, Answer: long}) {
		s.remember(&job{stored: row})
	}
	if len(s.jobs) != 511 || s.checkRoom(&store.Job{}) != nil {
		t.Errorf("the queue took %d long commands, and then says of a short one: %v", len(s.jobs), s.checkRoom(&store.Job{}))
	}
	if s.forget(0); s.checkRoom(&store.Job{Answer: long}) != nil {
		t.Error("a job that ended made no room")
	}
}
