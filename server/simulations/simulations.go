// Package simulations serves /v1/simulations.
package simulations

import (
	"context"
	"log/slog"

	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

// Service is the leader's.
type Service struct{}

// Open loads what the database holds.
func Open(context.Context, *state.State, *store.Store, *slog.Logger) (*Service, error) {
	return &Service{}, nil
}

// Run works until ctx ends.
func (*Service) Run(context.Context) {}
