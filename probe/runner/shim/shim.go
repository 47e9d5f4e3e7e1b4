//go:build linux

package shim

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/sockets"
)

const (
	// here is the launch's folder, in which a shim is started.
	here       = Folder(".")
	listenerFD = 3
	// killInterval repeats SIGKILL for processes that were born meanwhile.
	killInterval = 20 * time.Millisecond
)

// A probe may be part of any program, a test included, so the shim cannot count on a command of that program's.
// Running here also spares it the rest of the program's start-up, and keeps it on the main thread.
func init() {
	if len(os.Args) == 0 || os.Args[0] != programName {
		return
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type shim struct {
	Job
	probes    *probes
	output    *output
	moreInput Nudge
	checked
	mpi mpiState

	status protocol.Status
	// awaited are the processes whose status counts: the ranks, or else mpirun or the daemon's shell as NoRank.
	awaited map[int]int32
	// exits is closed when no descendant is left.
	exits    chan exit
	sockets  sockets.Sampler
	stopping bool
	done     bool
	timing
}

func run() error {
	_ = os.WriteFile("/proc/self/comm", []byte(programName), 0)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	closeInherited()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	probes, job, err := meetProbe(os.NewFile(listenerFD, "socket"))
	if err != nil {
		return err
	}
	job.Group.Shim = os.Getpid()
	s := &shim{
		Job: job, probes: probes, moreInput: NewNudge(), awaited: map[int]int32{}, sockets: sockets.Sampler{}, timing: newTiming(),
		output: &output{spool: here.Output().Writer(), room: mostUnsent, more: probes.more, failed: make(chan error, 1)},
	}
	s.attend(signals)
	return s.finish()
}

// closeInherited keeps from the job the files that whoever started the probe left open. Go's own all close on exec.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > listenerFD && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}

// attend is the one goroutine that changes the shim's state. It returns when the job has no processes and never will.
func (s *shim) attend(signals <-chan os.Signal) {
	// A file system that hangs must not make the shim deaf.
	checks := make(chan checked, 1)
	go func() { checks <- check(s.Job) }()
	var wish Wish
	silence := time.NewTimer(probePatience)
	for !s.done {
		select {
		case s.checked = <-checks:
			s.fail(s.prepare())
		case wish = <-s.probes.wishes:
			s.setShare(wish.Share)
			s.moreInput.Send()
			silence.Reset(probePatience)
		case <-silence.C:
			s.Group.Thaw() // A probe that wakes freezes it again after its next turn.
		case thawed := <-s.probes.lost:
			silence.Stop()
			s.Group.Thaw()
			close(thawed)
		case exit, more := <-s.exits:
			s.noteExit(exit, more)
		case request := <-s.mpi.requests:
			s.noteRequest(request)
		case err := <-s.output.failed:
			s.fail(err)
		case <-signals:
			s.fail(NodeFault(errors.New("its shim was told to stop")))
		case <-s.limit.C:
			s.fail(failure{exitOutOfTime, fmt.Sprintf("the time limit of %v ran out", s.Spec.Limit)})
		case <-s.kill.C:
			s.Group.Kill()
			s.kill.Reset(killInterval)
		case <-s.look.C:
			s.lookAround()
		}
		s.follow(wish)
	}
}

func (s *shim) follow(wish Wish) {
	switch {
	case wish.Phase == protocol.Ended:
		if s.stop(); wish.Kill {
			s.Group.Kill()
		}
	case s.stopping:
	case wish.Phase == protocol.Running && s.status.Phase == protocol.Prepared:
		s.fail(s.start(wish.MasterPort))
	}
	if wish.Daemon != "" && !s.stopping {
		s.startDaemon(wish.Daemon)
	}
}

func (s *shim) publish() {
	s.status.Ran = s.ran()
	s.probes.publish(s.status, s.stopping)
}

// finish tidies up, and leaves the result for the probe, which looks for it when the connection ends.
func (s *shim) finish() error {
	s.status.Ran = s.ran()
	Blame(&s.status, s.output.finish())
	observed := protocol.Observed{Sockets: s.sockets.Seen()}
	if s.Spec.MPI {
		observed.Volumes = s.finishMPI()
	}
	if len(observed.Volumes)+len(observed.Sockets) > 0 {
		s.status.Traffic = new(observed.Heaviest(MostObserved))
	}
	s.Group.RemoveCgroups()
	s.status.Phase, s.status.Daemons = protocol.Ended, nil
	return here.SaveResult(s.status)
}
