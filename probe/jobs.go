package probe

import (
	"context"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// jobs is the part of the agent that runs commands.
type jobs struct{}

// startJobs adopts the jobs that an earlier probe left. It runs before any server is reached.
func (a *agent) startJobs(context.Context) error { return nil }

// joinJobs runs once the test port is open, before the first hello.
func (a *agent) joinJobs(context.Context) error { return nil }

// reportJobs sends reports, output and requests for input to one server until ctx, the connection's, ends.
func (a *agent) reportJobs(context.Context, *protocol.Conn, string) {}

// obey takes the server's orders. It is called in the order they came, and must not block for long.
func (a *agent) obey(protocol.Orders) {}
