//go:build linux

package shim

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/openmpi"
)

// The statuses that timeout and the shells give.
const (
	exitFailed    = 1
	exitOutOfTime = 124
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128
)

// failure is an error with a status of its own.
type failure struct {
	code   int
	clause string
}

func (f failure) Error() string { return f.clause }

// NodeFault marks a failure that is the node's, and says nothing of the job.
func NodeFault(cause error) error { return nodeFault{cause} }

type nodeFault struct{ error }

// Blame gives a status its cause of failure, unless it has one.
func Blame(status *protocol.Status, cause error) {
	if cause == nil || status.Failure != "" {
		return
	}
	status.Failure, status.ExitCode = cause.Error(), exitFailed
	if own, found := errors.AsType[failure](cause); found {
		status.ExitCode = own.code
	}
	_, status.Blameless = errors.AsType[nodeFault](cause)
}

type exit struct {
	process int
	status  unix.WaitStatus
}

// reap collects the ranks and their orphans, and closes exits when none is left.
func reap(exits chan<- exit) {
	defer close(exits)
	for {
		var status unix.WaitStatus
		switch process, err := unix.Wait4(-1, &status, unix.WALL, nil); {
		case err == nil:
			exits <- exit{process, status}
		case !errors.Is(err, unix.EINTR):
			return
		}
	}
}

func (s *shim) noteExit(e exit, more bool) {
	if !more {
		s.fail(s.memoryFailure())
		s.exits, s.done = nil, s.stopping || !s.awaitsVerdict()
		return
	}
	rank, awaited := s.awaited[e.process]
	if !awaited {
		return
	}
	delete(s.awaited, e.process)
	name := fmt.Sprint("rank ", rank)
	if rank == protocol.NoRank {
		if name = openmpi.Launcher; !s.isHead() {
			name = "Open MPI's daemon"
		}
	}
	switch s.fail(s.memoryFailure()); {
	case e.status.Signaled():
		signal := e.status.Signal()
		s.fail(failure{exitSignalled + int(signal), fmt.Sprintf("%s was killed by %s", name, cmp.Or(unix.SignalName(signal), signal.String()))})
	case e.status.ExitStatus() != 0:
		s.fail(failure{e.status.ExitStatus(), fmt.Sprintf("%s exited with status %d", name, e.status.ExitStatus())})
	case len(s.awaited) == 0 && (s.isHead() || !s.Spec.MPI): // A daemon leaves its shell, and goes on.
		s.stop()
	}
}

func (s *shim) memoryFailure() error {
	if !s.Group.OutOfMemory() {
		return nil
	}
	return failure{exitSignalled + int(unix.SIGKILL), fmt.Sprintf("its %s of memory ran out", s.Group.Memory.Rounded())}
}

// fail stops the job for a cause, if there is one. What happens to a job that is already being stopped is no cause.
func (s *shim) fail(err error) {
	if err == nil || s.stopping {
		return
	}
	Blame(&s.status, err)
	s.stop()
}

// stop asks every process to end, and kills those that outlast the grace period.
func (s *shim) stop() {
	if s.stopping {
		return
	}
	s.stopping = true
	if s.done = s.exits == nil; s.done {
		return
	}
	s.setShare(0)
	s.publish()
	s.Group.Thaw()
	s.Group.Signal(unix.SIGTERM)
	s.Group.Signal(unix.SIGCONT)
	s.kill.Reset(s.Spec.Grace)
}
