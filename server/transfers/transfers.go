// Package transfers serves /v1/transfers: it collects requests, plans them together in rounds, and has probes move the files.
package transfers

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// maxMoving requests move files at once. The others wait, in the order they came, up to maxUnended in all.
	maxMoving  = 32
	maxUnended = 256

	retryPause = 500 * time.Millisecond
	listName   = "transfers"
)

// Service is the leader's.
type Service struct {
	ctx   context.Context
	state *state.State
	store *store.Store
	log   *slog.Logger

	// admissions lets only one request with an Idempotency-Key in at a time.
	admissions singleflight.Group
	// admittingMove is held from the look for room until the move has taken it.
	admittingMove sync.Mutex
	toPlan        chan *planRequest
	moving        *semaphore.Weighted
	// replan asks for a new round of the requests that move files.
	replan  chan struct{}
	workers sync.WaitGroup

	// mu also guards each move.
	mu    sync.Mutex
	moves map[string]*move
}

// Open carries on the requests that had not ended. They stop when ctx ends.
func Open(ctx context.Context, live *state.State, database *store.Store, log *slog.Logger) (*Service, error) {
	s := &Service{ctx: ctx, state: live, store: database, log: log, toPlan: make(chan *planRequest),
		moving: semaphore.NewWeighted(maxMoving), replan: make(chan struct{}, 1), moves: map[string]*move{}}
	unended, err := database.UnendedTransfers(ctx)
	for _, stored := range unended {
		s.start(stored.Answer, stored.Work)
	}
	return s, err
}

// Run plans rounds until ctx ends.
func (s *Service) Run(ctx context.Context) {
	s.workers.Go(func() { s.runPlanRounds(ctx) })
	s.runMoveRounds(ctx)
	// No move starts once this lock has been held after the end.
	s.mu.Lock()
	clear(s.moves)
	s.mu.Unlock()
	s.workers.Wait()
}

// List returns a page of the requests that the caller may see.
func (s *Service) List(ctx context.Context, caller client.Caller, cursor string, limit int) (list client.TransferList, err error) {
	owner := ""
	if caller.Role == client.Submit {
		owner = caller.Name
	}
	list.Transfers, list.Next, err = state.NewestFirst(ctx, cursor, limit, func(ctx context.Context, before int64, limit int) ([]store.Numbered[client.Transfer], error) {
		return s.store.Transfers(ctx, owner, before, limit)
	})
	for i, stored := range list.Transfers {
		if m := s.find(stored.ID); m != nil {
			list.Transfers[i] = s.answer(m, false)
		}
	}
	return list, err
}

// Get returns a request, once it has ended or patience has run out.
func (s *Service) Get(ctx context.Context, caller client.Caller, id string, withPieces bool, patience time.Duration) (client.Transfer, error) {
	if m := s.find(id); m != nil && caller.MaySee(s.answer(m, false).Owner) {
		select {
		case <-m.ended:
		case <-ctx.Done():
		case <-time.After(patience):
		}
		return s.answer(m, withPieces), nil
	}
	var stored client.Transfer
	var found bool
	var err error
	if cluster.CheckName(id) == nil {
		stored, found, err = s.store.Transfer(ctx, id, withPieces)
	}
	if err == nil && (!found || !caller.MaySee(stored.Owner)) {
		return client.Transfer{}, client.NewProblem(http.StatusNotFound, "there is no transfer %.80q", id)
	}
	return stored, store.Unavailable(err)
}

// Cancel returns once the request has ended, in whatever way.
func (s *Service) Cancel(ctx context.Context, caller client.Caller, id string) (client.Transfer, error) {
	if m := s.find(id); m != nil && caller.MayChange(s.answer(m, false).Owner) {
		m.cancel(errCancelled)
	}
	answer, err := s.Get(ctx, caller, id, false, 2*dropPatience)
	if err == nil && !answer.State.IsFinal() {
		err = client.NewProblem(http.StatusServiceUnavailable, "the transfer's end is not stored yet; try again")
	}
	return answer, err
}

func (s *Service) find(id string) *move {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.moves[id]
}

func (s *Service) answer(m *move, withPieces bool) client.Transfer {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := m.current()
	if !withPieces {
		answer.Transfers = nil
	}
	return answer
}

// persist reports whether the writes became durable before the server stopped leading.
func (s *Service) persist(writes ...store.Write) bool {
	for s.state.Commit(writes...) != nil {
		if !wait.For(s.ctx, retryPause) {
			return false
		}
	}
	return true
}
