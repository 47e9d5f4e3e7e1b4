//go:build linux

package gang

import (
	"time"

	"golang.org/x/sys/unix"
)

// Clock is a node's monotonic clock. The zero Clock is the machine's; others let one machine play nodes whose clocks disagree.
type Clock struct {
	Offset time.Duration
	// Drift is how much faster it runs: 1e-6 gains a microsecond each second.
	Drift float64
}

// Now returns the time since an arbitrary moment that all of the machine's processes share.
func (c Clock) Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return c.Offset + time.Duration(now.Nano()) + scale(time.Duration(now.Nano()), c.Drift)
}

// sleepUntil blocks the thread, which wakes far more punctually than Go's timers do.
func (c Clock) sleepUntil(moment time.Duration) {
	moment -= c.Offset
	until := unix.NsecToTimespec(int64(moment - scale(moment, c.Drift/(1+c.Drift))))
	for unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &until, nil) == unix.EINTR {
		continue
	}
}

func scale(span time.Duration, factor float64) time.Duration {
	return time.Duration(float64(span) * factor)
}
