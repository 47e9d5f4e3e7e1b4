package state

import (
	"context"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/store"
)

// This file is what the server's other services use.

// Network returns the network as now believed.
func (s *State) Network() *cluster.Network { return s.snapshot.Load().network }

// Commit makes writes durable, unless this server has lost the lead. After an error they may or may not be.
func (s *State) Commit(writes ...store.Write) error { return s.committer.submit(writes...)() }

func (s *State) sessionOf(name string) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch n := s.byName[name]; {
	case n == nil:
		return nil, client.NewProblem(http.StatusNotFound, "no probe is named %q", name)
	case n.session == nil:
		return nil, client.NewProblem(http.StatusConflict, "the probe of %s is not connected", name)
	default:
		return n.session, nil
	}
}

// Probe returns how peers reach a connected node, and what it said of itself.
func (s *State) Probe(name string) (protocol.Peer, protocol.Hello, error) {
	connected, err := s.sessionOf(name)
	if err != nil {
		return protocol.Peer{}, protocol.Hello{}, err
	}
	return connected.peer(), connected.hello, nil
}

// Call hands a task to a connected node, and waits for its result.
func (s *State) Call(ctx context.Context, name string, task protocol.Task) (protocol.Result, error) {
	connected, err := s.sessionOf(name)
	if err != nil {
		return protocol.Result{}, err
	}
	return connected.caller.Call(ctx, task)
}
