//go:build linux

package lab

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// runPatience ends a command that hangs.
	runPatience  = 3 * time.Minute
	pollInterval = 200 * time.Millisecond
)

// command leaves out the caller's own cluster and allocation, so that nothing reaches outside the lab.
func (l *Lab) command(ctx context.Context, host string, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, "bash", append([]string{l.Path("lab.sh"), "exec", host}, words...)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "HUDDLE_") || strings.HasPrefix(setting, "SLURM_")
	})
	command.Dir, command.WaitDelay = l.Dir, time.Second
	// Linux may share the CPU by session. Each of Open MPI's daemons has one, and would starve probes that all had the same.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command
}

// Run runs a command on a host, in Dir, and returns its standard output.
func (l *Lab) Run(host string, words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), runPatience)
	defer cancel()
	return output(l.command(ctx, host, words))
}

func output(command *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	text, err := command.Output()
	if err != nil {
		return string(text), fmt.Errorf("%v: %w: %s", command, err, strings.TrimSpace(complaints.String()))
	}
	return string(text), nil
}

// Rsh returns a command that reaches a host as ssh would. Only root can use it.
func (l *Lab) Rsh() string { return l.Path("lab.sh") + " rsh" }

// Processes returns the ids of the processes on a host.
func (l *Lab) Processes(host string) ([]string, error) {
	ids, err := output(exec.Command("ip", "netns", "pids", l.namespace(host)))
	return strings.Fields(ids), err
}

// Process is a command that runs in the background, at most as long as its lab.
type Process struct {
	*os.Process
	log   string
	ended chan struct{}
}

// Start starts a command on a host, in Dir.
func (l *Lab) Start(host string, words ...string) (*Process, error) {
	log, err := os.CreateTemp(l.Dir, host+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := l.command(context.Background(), host, words)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{Process: command.Process, log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = command.Wait() // Most are ended by a signal.
		close(p.ended)
	}()
	return p, nil
}

// Stop sends a signal to the process alone, and waits for it to end.
func (p *Process) Stop(signal syscall.Signal) {
	_ = p.Signal(signal) // It may have ended already.
	<-p.ended
}

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Await repeats a check until it passes, and returns its last error if patience runs out first.
func Await(patience time.Duration, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %v: %w", patience, err)
		}
	}
}
