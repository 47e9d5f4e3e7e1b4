package simulations

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/simulations/study"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// MaxRequestBytes and maxUnfinished bound the memory that waiting simulations take.
	MaxRequestBytes = 32 << 20
	maxUnfinished   = 16
	// maxUnfinishedEach leaves room for other owners.
	maxUnfinishedEach = maxUnfinished / 2
	longestHistory    = 10 * 366 * 24 * time.Hour
)

// Submit checks a request, stores it and queues it.
func (s *Service) Submit(ctx context.Context, caller client.Caller, request client.SimulationRequest, repeat store.Idempotency) (client.Simulation, error) {
	select {
	case s.checking <- struct{}{}:
		defer func() { <-s.checking }()
	case <-ctx.Done():
		return client.Simulation{}, ctx.Err()
	}
	if earlier, err := s.admit(caller, repeat); earlier != nil || err != nil {
		return *cmp.Or(earlier, &client.Simulation{}), err
	}
	inputs, err := s.lookUp(ctx, caller, request)
	if err != nil {
		return client.Simulation{}, err
	}
	checked, err := study.Parse(request, inputs)
	if err != nil {
		return client.Simulation{}, err
	}
	answer := client.Simulation{ID: state.NewID(), Name: cmp.Or(request.Name, checked.Workload()), Owner: caller.Name, State: client.Queued, CreatedAt: client.Now()}
	e := &entry{Simulation: store.Simulation{Answer: answer, IdempotencyKey: repeat.Key, RequestHash: repeat.Request}, task: &task{request, inputs}}

	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.live.Commit(store.PutSimulation(e.Simulation, nil)); err != nil {
		return client.Simulation{}, err
	}
	s.change(func() { s.all = append(s.all, e) })
	wait.Nudge(s.wake)
	return answer, nil
}

// admit returns the first answer to a repeated request, and refuses a new one for which there is no room.
func (s *Service) admit(caller client.Caller, repeat store.Idempotency) (*client.Simulation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unfinished, own := 0, 0
	for _, e := range s.all {
		if repeat.Key != nil && bytes.Equal(e.IdempotencyKey, repeat.Key) {
			if !bytes.Equal(e.RequestHash, repeat.Request) {
				return nil, client.Invalid("Idempotency-Key", fmt.Errorf("was used for another request, which made simulation %s", e.Answer.ID))
			}
			return new(e.Answer), nil
		}
		if e.task == nil {
			continue
		}
		if unfinished++; e.Answer.Owner == caller.Name {
			own++
		}
	}
	if unfinished >= maxUnfinished || own >= maxUnfinishedEach {
		return nil, client.NewProblem(http.StatusTooManyRequests,
			"%d simulations have yet to end, %d of them yours: wait for one, cancel one, or run huddle simulate on your own machine", unfinished, own)
	}
	return nil, nil
}

// lookUp fetches what the request asks of the server. A submitter's history has only its own jobs.
func (s *Service) lookUp(ctx context.Context, caller client.Caller, request client.SimulationRequest) (inputs study.Inputs, err error) {
	if request.Measured || request.History != "" && request.Cluster == nil {
		inputs.Network = s.live.Network()
	}
	if request.History == "" {
		return inputs, nil
	}
	span, err := placer.ParseDuration("history", request.History, time.Second, longestHistory)
	if err != nil {
		return inputs, err
	}
	inputs.History, err = s.store.EndedJobs(ctx, time.Now().Add(-span))
	inputs.History = slices.DeleteFunc(inputs.History, func(job client.Job) bool { return !caller.MaySee(job.Owner) })
	return inputs, store.Unavailable(err)
}
