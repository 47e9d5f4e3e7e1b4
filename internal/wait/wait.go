// Package wait has the two ways in which Huddle's loops rest and are woken.
package wait

import (
	"context"
	"time"
)

// For waits for a while, and reports whether ctx goes on.
func For(ctx context.Context, duration time.Duration) bool { return ForSignal(ctx, duration, nil) }

// ForSignal is For, but a signal ends the wait early.
func ForSignal(ctx context.Context, duration time.Duration, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}

// Nudge leaves a signal in a channel with room for one, unless one is there already.
func Nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
