//go:build !linux

package probe

import (
	"context"
	"errors"

	"github.com/huddle-sched/huddle/internal/protocol"
)

type transfers struct{}

func (a *agent) startTransfers(context.Context) error {
	if a.Share != "" {
		return setupError(errors.New("--share needs Linux"))
	}
	return nil
}

func (a *agent) transfer(context.Context, protocol.TransferTask) *protocol.TransferResult { return nil }
