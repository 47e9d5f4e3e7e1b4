package jobs

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

// savePatience is how long a cancellation waits to be stored.
const savePatience = 10 * time.Second

// Submit queues a job, and returns once that is durable. One that could not run even on the idle cluster is refused.
func (s *Service) Submit(ctx context.Context, request client.JobRequest, caller client.Caller, repeat store.Idempotency) (client.Job, error) {
	asked, err := check(&request, caller)
	if err != nil {
		return client.Job{}, err
	}
	// Each submission that fails takes memory until the database is back.
	if err := s.Store.Away(); err != nil {
		return client.Job{}, store.Unavailable(err)
	}
	var isVoid bool
	if repeat.Key != nil {
		if _, busy := s.submitting.LoadOrStore(string(repeat.Key), true); busy {
			return client.Job{}, state.StillStoring()
		}
		defer func() {
			if !isVoid {
				s.submitting.Delete(string(repeat.Key))
			}
		}()
		if first, err := s.recall(ctx, repeat); err != nil {
			return client.Job{}, err
		} else if first != nil {
			return *first, nil
		}
	}
	row, payload := split(request, caller, asked.Request)
	if err := s.fitting.check(s.Live.Fabric(), asked.Request, constraintsOf(&row.Request)); err != nil {
		return client.Job{}, placer.ToProblem(err)
	}
	standing, err := s.number(&row)
	if err != nil {
		return client.Job{}, err
	}
	j := s.newJob(row)
	err = s.Live.Commit(store.AddJob(row, payload, standing, repeat))

	s.mu.Lock()
	defer s.mu.Unlock()
	if isVoid = err != nil; isVoid {
		s.void[j] = string(repeat.Key)
		s.change(j)
		return client.Job{}, err
	}
	s.remember(j)
	s.Submitted++
	s.planner.submit(j)
	s.Live.Signal("jobs")
	return row.Answer, nil
}

// recall returns the job that a repeated request made, if any.
func (s *Service) recall(ctx context.Context, repeat store.Idempotency) (*client.Job, error) {
	first, requestHash, err := s.Store.JobByKey(ctx, repeat.Key)
	if first == nil {
		return nil, store.Unavailable(err)
	}
	if !bytes.Equal(requestHash, repeat.Request) {
		return nil, client.Invalid("Idempotency-Key", fmt.Errorf("was used for another request, which made job %s", first.ID))
	}
	return first, nil
}

// split parts a request into a job's row and its payload, which is nil if it is empty.
func split(request client.JobRequest, caller client.Caller, asked placement.Request) (row store.Job, payload *store.Payload) {
	if len(request.Env) > 0 || len(request.Traffic) > 0 || request.TrafficText != "" {
		payload = &store.Payload{Env: request.Env, Traffic: request.Traffic, TrafficText: request.TrafficText}
	}
	row.Answer = client.Job{State: client.Queued, Name: request.Name, Owner: caller.Name, Command: request.Command, Ranks: asked.Traffic.Ranks,
		Priority: request.Priority, TimeLimit: request.TimeLimit, Cosched: request.Cosched, MPI: request.MPI, Exclusive: request.Exclusive,
		PerRank: client.Resources(asked.PerRank)}
	request.Env, request.Traffic, request.TrafficText, request.Command, request.Ranks = nil, nil, "", nil, row.Answer.Ranks
	row.Request = store.Request{JobRequest: request, User: caller.User}
	return row, payload
}

// number gives a new job its id and its date, and returns its standing in the queue.
func (s *Service) number(row *store.Job) (standing int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRoom(row); err != nil {
		return 0, err
	}
	s.lastID++
	row.ID, row.Answer.ID, row.Answer.SubmittedAt = s.lastID, strconv.FormatInt(s.lastID, 10), client.Now()
	s.lastStanding = min(s.lastStanding-1, -row.Answer.SubmittedAt.UnixMicro())
	return s.lastStanding + int64(row.Answer.Priority)*coscheduler.PriorityStep.Microseconds(), nil
}

// Cancel ends a job, and returns once that is durable. Its processes then have the grace period to go.
func (s *Service) Cancel(ctx context.Context, caller client.Caller, id string) (client.Job, error) {
	row, changed, err := s.find(ctx, id, caller.MayChange)
	if err != nil || row.Answer.State.IsFinal() {
		return s.show(row, caller), err
	}
	s.mu.Lock()
	j := s.jobs[row.ID]
	if j != nil {
		s.stop(j, store.Outcome{State: client.Cancelled, Reason: "cancelled by " + caller.Name})
	}
	s.mu.Unlock()
	patience, cancel := context.WithTimeout(ctx, savePatience)
	defer cancel()
	for err == nil && !row.Answer.State.IsFinal() && (row.Launch == nil || row.Launch.Outcome.State == "") {
		if !wait.ForSignal(patience, savePatience, changed) {
			return client.Job{}, store.Unavailable(patience.Err())
		}
		row, changed, err = s.find(ctx, id, caller.MayChange)
	}
	return s.show(row, caller), err
}
