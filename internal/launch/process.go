package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

// Process is one command that a launch runs.
type Process struct {
	// Host is empty for a command that runs here.
	Host string `json:"host,omitempty"`
	// Set has the variables that are added to the environment, as NAME=VALUE.
	Set   []string `json:"environment,omitempty"`
	Words []string `json:"command"`

	unset     []string
	directory string
}

// String returns the command as a shell takes it.
func (p Process) String() string {
	if p.Set == nil {
		return launchfile.ShellJoin(p.Words)
	}
	return launchfile.ShellJoin(slices.Concat([]string{"env"}, p.Set, p.Words))
}

// signalBase is what shells add to the number of the signal that ended a command.
const signalBase = 128

// relay runs its arguments in a directory. Since ssh passes on no signals, it sends
// them each one that its input names, and ends them if that input is cut off.
const relay = `cd "$0" || exit; exec 3<&0; ` +
	`(while read -r name; do kill -s "$name" $$; done; kill $$) <&3 >/dev/null 2>&1 & ` +
	`exec env "$@" </dev/null 3<&-`

// running is a Process that has started.
type running struct {
	*exec.Cmd
	// relay takes the names of signals for a process on another host.
	relay io.Writer
}

func (p Process) start(rsh []string) (r running, err error) {
	if p.Host == "" {
		r.Cmd = exec.Command(p.Words[0], p.Words[1:]...)
		r.Stdin = os.Stdin
	} else {
		remote := "exec " + launchfile.ShellJoin(slices.Concat([]string{"sh", "-c", relay, p.directory}, p.Set, p.Words))
		r.Cmd = exec.Command(rsh[0], slices.Concat(rsh[1:], []string{p.Host, remote})...)
		if r.relay, err = r.StdinPipe(); err != nil {
			return r, err
		}
	}
	r.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		// Huddle's variables hold its secrets.
		return strings.HasPrefix(name, "HUDDLE_") || slices.Contains(p.unset, name)
	}), p.Set...)
	r.Stdout, r.Stderr = os.Stdout, os.Stderr
	return r, r.Start()
}

// signal ignores failure, since the process may just have ended.
func (r running) signal(s syscall.Signal) {
	if r.relay != nil {
		fmt.Fprintln(r.relay, strings.TrimPrefix(unix.SignalName(s), "SIG"))
	} else {
		_ = r.Process.Signal(s)
	}
}

func (r running) wait() (status int) {
	_ = r.Wait() // The state has what matters.
	if state := r.ProcessState.Sys().(syscall.WaitStatus); state.Signaled() {
		return signalBase + int(state.Signal())
	}
	return r.ProcessState.ExitCode()
}

// runAll passes on signals until every process has ended. The first to fail gives the status, and ends the others.
func runAll(ctx context.Context, processes []Process, rsh []string) (status int, err error) {
	signals := catchSignals()
	defer signal.Stop(signals)
	if ctx.Err() != nil { // A signal came before there was anyone to pass it to.
		return 0, ctx.Err()
	}
	var started []running
	tellAll := func(s syscall.Signal) {
		for _, r := range started {
			r.signal(s)
		}
	}
	ended := make(chan int)
	for _, process := range processes {
		var r running
		if r, err = process.start(rsh); err != nil {
			tellAll(syscall.SIGTERM)
			break
		}
		started = append(started, r)
		go func() { ended <- r.wait() }()
	}
	for left := len(started); left > 0; {
		select {
		case s := <-signals:
			if !isFromTerminal(s) {
				tellAll(s.(syscall.Signal))
			}
		case last := <-ended:
			if left--; status == 0 && last != 0 {
				tellAll(syscall.SIGTERM)
			}
			status = cmp.Or(status, last)
		}
	}
	return status, err
}
