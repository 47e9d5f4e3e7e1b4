// Package state is the leader's live picture of the cluster, and the one place that commits changes to it.
package state

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/server/store"
)

// Timers are the waits behind the node states. Tests shorten them.
type Timers struct {
	// Silence makes a connected node suspect.
	Silence time.Duration
	// Loss makes a node down, once it is disconnected and dead to gossip.
	Loss time.Duration
	// Rest, if set, replaces the pause between routine checks of the network.
	Rest time.Duration
}

// DefaultTimers are the documented ones.
var DefaultTimers = Timers{Silence: 5 * time.Second, Loss: 30 * time.Second}

// Config is what a State works with.
type Config struct {
	Store *store.Store
	Epoch int64
	Log   *slog.Logger
	Timers
	// TestKey is the secret from which the probes' key is made.
	TestKey []byte
	// Keep is how many ended jobs, events and lines of the audit trail are kept.
	Keep int
	// ForgetAfter removes a node that has been silent so long. Zero never does.
	ForgetAfter time.Duration
	// ProbeMode, if set, replaces the stored one.
	ProbeMode client.ProbeMode
	// Budget and CrossZoneBudget are what each node may send in tests, a day.
	Budget, CrossZoneBudget cluster.Bytes
}

// State is safe for concurrent use. Its errors are *client.Problem where a caller can act on them.
type State struct {
	config    Config
	committer *committer
	snapshot  atomic.Pointer[snapshot]
	// turn is held by whoever decides something that depends on what is free.
	turn chan struct{}
	// changed asks for a new snapshot without waiting for the next tick.
	changed chan struct{}
	// published tells the job scheduler of a new snapshot.
	published chan struct{}
	// Foreman, which must be set before any probe is served, takes on each one that runs jobs.
	Foreman Foreman
	events  broadcaster
	trail   trail
	dropped atomic.Int64

	mu sync.Mutex
	registry
	ledger
	survey
	claims   map[string]Claim
	jobLoads []placement.LinkLoad
	declared cluster.Cluster
	// draining is by name, and revoked by id.
	draining, revoked map[string]bool
	// networkChanged says that the snapshot's network is out of date.
	networkChanged bool
}

// Open loads what the database holds.
func Open(ctx context.Context, config Config) (*State, error) {
	s := &State{
		config:    config,
		committer: newCommitter(config.Store, config.Epoch),
		turn:      make(chan struct{}, 1),
		published: make(chan struct{}, 1),
		changed:   make(chan struct{}, 1),
	}
	var declaredErr, drainsErr, revokedErr error
	s.declared, declaredErr = store.Declarations.Load(ctx, config.Store)
	s.draining, drainsErr = config.Store.Drains(ctx)
	s.revoked, revokedErr = config.Store.RevokedNodes(ctx)
	if err := errors.Join(declaredErr, drainsErr, revokedErr, s.loadNodes(ctx), s.loadSurvey(ctx), s.loadReservations(ctx)); err != nil {
		return nil, err
	}
	s.networkChanged = true
	s.publish()
	return s, nil
}

// Run keeps the picture up to date until ctx ends, and then saves it.
// inGossip reports whether the node with an id is alive to gossip.
func (s *State) Run(ctx context.Context, inGossip func(id string) bool) {
	committing, stopCommitting := context.WithCancel(context.WithoutCancel(ctx))
	var workers, committer sync.WaitGroup
	committer.Go(func() { s.committer.run(committing) })
	workers.Go(func() { s.keepUp(ctx, inGossip) })
	workers.Go(func() { s.discover(ctx) })
	workers.Go(func() { s.keepHistory(ctx) })
	workers.Wait()
	s.saveTrail()

	s.mu.Lock()
	for _, n := range s.byID {
		n.hangUp()
		s.unsaved[n.id] = true
	}
	saved := s.saveNodes()
	s.mu.Unlock()
	if err := saved(); err != nil {
		s.config.Log.Warn("the nodes' latest samples were not saved", "cause", err)
	}
	stopCommitting()
	committer.Wait()
}

// takeTurn waits until no one else is deciding. The caller must call the function returned.
func (s *State) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case s.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-s.turn }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// decide runs plan in turn, makes its writes durable, and only then runs apply and publishes. Both hold the lock.
func (s *State) decide(ctx context.Context, plan func() ([]store.Write, error), apply func()) error {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	s.mu.Lock()
	writes, err := plan()
	s.mu.Unlock()
	if err == nil {
		err = s.committer.submit(writes...)()
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	s.publish()
	return nil
}

func notFound(kind, name string) error {
	return client.NewProblem(http.StatusNotFound, "there is no %s %q", kind, name)
}
