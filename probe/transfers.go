package probe

import (
	"context"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// transfers is the part of the agent that moves files.
type transfers struct{}

// startTransfers runs once the test port is open, before the first hello.
func (a *agent) startTransfers(context.Context) error { return nil }

// transfer carries out a task. ctx ends with the connection that brought it.
func (a *agent) transfer(context.Context, protocol.TransferTask) *protocol.TransferResult { return nil }
