//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/bench/internal/scene"
)

// The interfaces.
const library, command, rest, page = "library", "command", "REST", "page"

// A row is repeated until it has taken enough, or has mostRepeats.
const (
	mostRepeats = 9
	enough      = 600 * time.Millisecond
)

// ways has a feature's work through each interface that it has.
type ways struct {
	library, rest func() error
	// command has huddle's arguments, between spaces.
	command string
	// page is a view's address. If there are fields, its form is sent with them.
	page   string
	fields map[string]string
}

// measure adds this stage's figure to each row.
func (s *stage) measure(rows []*row) (err error) {
	var w ways
	for i, r := range rows {
		if f := r.feature; i == 0 || f != rows[i-1].feature {
			fmt.Fprintf(os.Stderr, "%d nodes: %s\n", len(s.tree.Nodes), f.name)
			if w, err = f.prepare(s, f.size(len(s.tree.Nodes))); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
		once := s.timer(w, r.through)
		if once == nil {
			continue
		}
		runtime.GC()
		var times []float64
		for began := time.Now(); len(times) < mostRepeats && time.Since(began) < enough; {
			seconds, err := once()
			if err != nil {
				return fmt.Errorf("%s: %s: %w", r.feature.name, r.through, err)
			}
			times = append(times, seconds)
		}
		r.seconds = append(r.seconds, harness.Median(times))
	}
	return nil
}

// timer returns what times one use of an interface, or nil if the feature lacks it.
func (s *stage) timer(w ways, through string) func() (seconds float64, err error) {
	var work func() error
	switch {
	case through == page && w.page != "":
		return func() (float64, error) { return scene.Submit(s.browser, s.URL+"/#/"+w.page, w.fields) }
	case through == command && w.command != "":
		work = func() error { return s.huddle(strings.Fields(w.command)...) }
	case through == rest && w.rest != nil:
		work = w.rest
	case through == library && w.library != nil:
		work = w.library
	default:
		return nil
	}
	return func() (float64, error) {
		began := s.clock()
		err := work()
		return (s.clock() - began).Seconds(), err
	}
}

// huddle runs a command whose output goes to a pipe.
func (s *stage) huddle(args ...string) error {
	var complaint bytes.Buffer
	run := s.Command(args...)
	run.Stdout, run.Stderr = io.Discard, &complaint
	if err := run.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &complaint)
	}
	return nil
}

func (s *stage) clock() time.Duration {
	if !*byCPU {
		return time.Since(s.began)
	}
	var commands unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &commands)
	return time.Duration(commands.Utime.Nano()+commands.Stime.Nano()) + cpuTime(os.Getpid()) + cpuTime(s.Process.Process.Pid) + cpuTime(s.probe.Process.Pid)
}

// cpuTime reads the clock that clock_getcpuclockid(3) names.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano())
}
