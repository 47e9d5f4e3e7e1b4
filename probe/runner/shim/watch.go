//go:build linux

package shim

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/probe/runner/confine"
)

// MostObserved bounds the flows, and the sockets, of one report. That many take under 6 MiB.
const MostObserved = 1 << 15

const (
	// The job is looked at each time its age has grown by one such part, so that little of its traffic comes after the last look.
	agePart                     = 20
	shortestPause, longestPause = 10 * time.Millisecond, time.Second
	// pauseFactor keeps looking to a small part of one CPU.
	pauseFactor = 50
	// longestLimit keeps a tiny share of a huge limit from overflowing.
	longestLimit = 100 * 365 * 24 * time.Hour
)

// timing counts a job's own turns.
type timing struct {
	started time.Time
	// used was counted up to since, and share holds from then.
	used  time.Duration
	since time.Time
	share float64

	limit, kill, look *time.Timer
}

func newTiming() timing {
	return timing{share: 1, limit: time.NewTimer(longestLimit), kill: time.NewTimer(longestLimit), look: time.NewTimer(longestPause)}
}

func (s *shim) ran() time.Duration {
	if s.started.IsZero() {
		return 0
	}
	return s.used + time.Duration(float64(time.Since(s.since))*s.share)
}

func (s *shim) startClock() {
	s.started, s.since = time.Now(), time.Now()
	s.setShare(s.share)
	s.look.Reset(shortestPause)
}

func (s *shim) setShare(share float64) {
	s.used, s.since, s.share = s.ran(), time.Now(), share
	if s.stopping {
		s.share = 0
	} else if s.Spec.Limit > 0 && !s.started.IsZero() {
		s.limit.Reset(time.Duration(min(float64(s.Spec.Limit-s.used)/share, float64(longestLimit))))
	}
}

// lookAround notices what no event tells of, and samples the traffic.
func (s *shim) lookAround() {
	began := threadTime()
	if _, err := os.Stat(here.path("socket")); errors.Is(err, os.ErrNotExist) {
		s.fail(errors.New("its folder was removed")) // No probe could ever reach this shim again.
	}
	s.fail(s.memoryFailure())
	s.fail(s.daemonFailure())
	if !s.Spec.MPI {
		processes := map[int32][]int{}
		for process, rank := range s.awaited {
			processes[rank] = append(confine.Descendants(process), process)
		}
		s.sockets.Sample(processes)
	}
	s.look.Reset(max(shortestPause, min(longestPause, time.Since(s.started)/agePart), pauseFactor*(threadTime()-began)))
}

// threadTime is the processor time that the calling thread has used.
func threadTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used)
	return time.Duration(used.Nano())
}
