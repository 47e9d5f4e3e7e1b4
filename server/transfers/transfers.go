// Package transfers serves /v1/transfers.
package transfers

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
