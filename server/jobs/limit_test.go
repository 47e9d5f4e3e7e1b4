package jobs

import (
	"errors"
	"net/http"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/store"
)

func TestAMillionJobsFillTheQueueUntilOneEnds(t *testing.T) {
	s, short := &Service{jobs: map[int64]*job{}}, &job{stored: &store.Job{}}
	for id := range int64(1_000_000) {
		s.jobs[id] = short
	}
	if problem, refused := errors.AsType[*client.Problem](s.checkRoom(short.stored)); !refused || problem.Status != http.StatusTooManyRequests {
		t.Errorf("one more got %v", problem)
	}
	if s.forget(0); s.checkRoom(short.stored) != nil {
		t.Error("a job that ended made no room")
	}
}
