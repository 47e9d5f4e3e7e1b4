//go:build !linux

package probe

import (
	"context"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// jobs is never reached, since probes start on Linux only.
type jobs struct{}

func (a *agent) startJobs(context.Context) error { return nil }

func (a *agent) joinJobs(context.Context) error { return nil }

func (a *agent) reportJobs(context.Context, *protocol.Conn, string) {}

func (a *agent) obey(protocol.Orders) {}
