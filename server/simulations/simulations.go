// Package simulations serves /v1/simulations. Studies run one at a time on one core, so that placements never wait for them.
package simulations

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/simulations/study"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

// kept is how many simulations that have ended are remembered.
const kept = 50

// Service is the leader's.
type Service struct {
	live  *state.State
	store *store.Store
	log   *slog.Logger
	// checking has room for the one request whose files are being read.
	checking chan struct{}
	wake     chan struct{}

	// writing keeps the rows changing in the same order as memory. It is taken before mu.
	writing sync.Mutex
	mu      sync.Mutex
	// all is oldest first.
	all []*entry
}

type entry struct {
	store.Simulation
	// task is nil once the simulation has ended, and stop is set once it runs.
	task *task
	stop context.CancelFunc
}

// task keeps a request unparsed while it waits, since its traces take less room that way.
type task struct {
	request client.SimulationRequest
	inputs  study.Inputs
}

// Open loads what the database holds.
func Open(ctx context.Context, live *state.State, database *store.Store, log *slog.Logger) (*Service, error) {
	s := &Service{live: live, store: database, log: log, checking: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
	stored, err := database.Simulations(ctx)
	for _, simulation := range stored {
		if !simulation.Answer.State.IsFinal() {
			simulation.Answer.State, simulation.Answer.Reason = client.Failed, "a restart of the server cut it short: submit it again"
		}
		s.all = append(s.all, &entry{Simulation: simulation})
	}
	slices.SortFunc(s.all, func(a, b *entry) int { return strings.Compare(a.Answer.ID, b.Answer.ID) })
	return s, err
}

// List returns up to limit of the simulations that the caller may see, newest first.
func (s *Service) List(caller client.Caller, cursor string, limit int) client.SimulationList {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := client.SimulationList{Simulations: []client.Simulation{}}
	for _, e := range slices.Backward(s.all) {
		if !caller.MaySee(e.Answer.Owner) || cursor != "" && e.Answer.ID >= cursor {
			continue
		}
		if len(list.Simulations) == limit {
			list.Next = list.Simulations[limit-1].ID
			break
		}
		list.Simulations = append(list.Simulations, e.Answer)
	}
	return list
}

// Get returns a simulation, with its report if it has one.
func (s *Service) Get(ctx context.Context, caller client.Caller, id string) (client.Simulation, error) {
	e, err := s.find(id, caller.MaySee)
	if err != nil {
		return client.Simulation{}, err
	}
	answer := s.answer(e)
	if answer.State != client.Succeeded {
		return answer, nil
	}
	packed, err := s.store.SimulationReport(ctx, id)
	switch {
	case err != nil:
		return answer, store.Unavailable(err)
	case packed == nil:
		return answer, notFound(id)
	}
	answer.Report, err = unpack(packed)
	return answer, err
}

// Cancel stops a simulation, unless it has ended.
func (s *Service) Cancel(caller client.Caller, id string) (client.Simulation, error) {
	e, err := s.find(id, caller.MayChange)
	if err != nil {
		return client.Simulation{}, err
	}
	err = s.end(e, client.Cancelled, "cancelled by "+caller.Name, nil)
	return s.answer(e), err
}

func (s *Service) answer(e *entry) client.Simulation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return e.Answer
}

func (s *Service) find(id string, allowed func(owner string) bool) (*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch i := slices.IndexFunc(s.all, func(e *entry) bool { return e.Answer.ID == id }); {
	case i < 0:
		return nil, notFound(id)
	case !allowed(s.all[i].Answer.Owner):
		return nil, client.NewProblem(http.StatusForbidden, "simulation %s is another's", id)
	default:
		return s.all[i], nil
	}
}

func notFound(id string) error {
	return client.NewProblem(http.StatusNotFound, "there is no simulation %q: the server keeps the last %d", id, kept)
}

// change edits what readers see, and tells them.
func (s *Service) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.live.Signal("simulations")
}
