package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

// job is guarded by the Service's lock, but for wish, which never changes.
type job struct {
	wish *wish
	// stored is what the database has for certain, and decided what it will have. They may be one; a change copies.
	stored, decided *store.Job
	// changed is closed when stored changes. It is made when someone waits.
	changed chan struct{}
	*attempt
}

// attempt is what only memory knows of a launch.
type attempt struct {
	began time.Time
	env   client.Environment
	// statuses are by share, and zero until the node has reported the launch. lost are the shares on nodes that are down.
	statuses []protocol.Status
	lost     map[int]bool
	traffic  []client.Flow
}

// Counts are the totals since this server began to lead.
type Counts struct {
	Submitted, Started, Succeeded, Failed, Cancelled int64
}

func (s *Service) newJob(row store.Job) *job {
	return &job{wish: s.wishOf(&row), stored: &row, decided: &row}
}

// change returns the job's next state for the caller to fill in, and has it stored.
func (s *Service) change(j *job) *store.Job {
	if !s.unsaved[j] {
		next := *j.decided
		if next.Version++; next.Launch != nil {
			next.Launch = new(*next.Launch)
			next.Launch.Shares = slices.Clone(next.Launch.Shares)
		}
		j.decided, s.unsaved[j] = &next, true
		wait.Nudge(s.saving)
	}
	return j.decided
}

func (j *job) changes() <-chan struct{} {
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	return j.changed
}

// isLive reports whether a job is queued or holds anything.
func isLive(row *store.Job) bool {
	return !row.Answer.State.IsFinal() || row.Launch != nil && slices.ContainsFunc(row.Launch.Shares, func(share store.Share) bool { return !share.Clean })
}

// keepSaving stores all that has been decided in one commit, and tries again until the database takes it.
func (s *Service) keepSaving(ctx context.Context) {
	for wait.ForSignal(ctx, time.Minute, s.saving) {
		rows, writes := s.takeUnsaved()
		err := s.Live.Commit(writes...)
		s.mu.Lock()
		for j, row := range rows {
			if err == nil {
				s.settle(j, row)
			} else {
				s.change(j)
			}
		}
		s.mu.Unlock()
		if err != nil {
			wait.For(ctx, tick)
		}
	}
}

func (s *Service) takeUnsaved() (rows map[*job]*store.Job, writes []store.Write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows = make(map[*job]*store.Job, len(s.unsaved))
	for j := range s.unsaved {
		rows[j] = j.decided
		if _, isVoid := s.void[j]; isVoid {
			writes = append(writes, store.DeleteJob(j.decided.ID))
			continue
		}
		writes = append(writes, store.UpdateJob(*j.decided, isLive(j.decided)))
		if j.attempt != nil && j.traffic != nil && !j.stored.Answer.State.IsFinal() {
			writes = append(writes, store.RecordTraffic(*j.decided, j.traffic))
		}
	}
	clear(s.unsaved)
	return rows, writes
}

// settle acts on a change that is now durable.
func (s *Service) settle(j *job, row *store.Job) {
	before := j.stored
	j.stored = row
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
	if key, isVoid := s.void[j]; isVoid {
		delete(s.void, j)
		s.submitting.Delete(key)
		return
	}
	s.Live.Signal("jobs")
	if row.Answer.State != before.Answer.State {
		s.count(row.Answer.State)
	}
	id := coscheduler.JobID(row.ID)
	if row.Launch != nil {
		s.wakePosts(row.Launch)
		if row.Launch.Phase != protocol.Prepared {
			j.env = nil
		}
	}
	switch {
	case !isLive(row):
		s.untrack(j, cmp.Or(row.Launch, before.Launch))
		s.forget(row.ID)
		s.planner.finish(id)
	case row.Launch == nil && before.Launch != nil:
		s.untrack(j, before.Launch)
		s.planner.finish(id)
		s.planner.submit(j)
	case row.Answer.State.IsFinal():
		s.planner.vacate(row)
	}
}

func (c *Counts) count(state client.JobState) {
	switch state {
	case client.Running:
		c.Started++
	case client.Succeeded:
		c.Succeeded++
	case client.Failed:
		c.Failed++
	case client.Cancelled:
		c.Cancelled++
	}
}
