package survey

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

const (
	// AgentCommand is the hidden command that RunAgent stands behind.
	AgentCommand  = "survey-agent"
	startPatience = time.Minute
	stopPatience  = 2 * time.Second
)

// remote is an agent, and the local process that leads to it.
type remote struct {
	hello  protocol.Hello
	caller *protocol.Caller
	stop   func()
}

var ownAddresses = sync.OnceValues(net.InterfaceAddrs)

// IsThisHost reports whether the text is this machine's host name, or one of its addresses.
func IsThisHost(text string) bool {
	// What cannot be found out matches nothing.
	name, _ := os.Hostname()
	addresses, _ := ownAddresses()
	return text != "" && (text == name || slices.ContainsFunc(addresses, func(own net.Addr) bool { return strings.HasPrefix(own.String(), text+"/") }))
}

// launcher returns the command that starts an agent on the host.
func (c Config) launcher(host string) []string {
	if len(c.Rsh) == 0 {
		return []string{"srun", "--overlap", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--nodelist=" + host,
			"--cpu-bind=none", "--mpi=none", "--unbuffered", "--quiet", c.Program, AgentCommand}
	}
	// Launchers need no login on the host that they run on, so there may be none.
	if IsThisHost(host) {
		return []string{c.Program, AgentCommand}
	}
	// Like ssh, the command hands its words to a shell.
	return append(append([]string{}, c.Rsh...), host, launchfile.ShellQuote(c.Program), AgentCommand)
}

func (c Config) startAgent(ctx context.Context, host string, key []byte) (*remote, error) {
	words := c.launcher(host)
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	command := exec.CommandContext(running, words[0], words[1:]...)
	var complaints bytes.Buffer
	command.Stderr, command.WaitDelay = &complaints, stopPatience
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	in, out, err := start(command)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("starting on %s: %w", host, err)
	}
	r := &remote{stop: sync.OnceFunc(func() {
		in.Close()
		defer time.AfterFunc(stopPatience, cancel).Stop()
		_ = command.Wait() // What matters of a failure is in the complaints.
	})}
	starting, started := context.WithTimeout(ctx, startPatience)
	defer started()
	defer context.AfterFunc(starting, r.stop)()

	agent := newPipe(out, in)
	_ = agent.write(orders{Name: host, DataNetwork: c.DataNetwork, TestKey: key}) // A failure shows in the read.
	if err := agent.read(&r.hello); err != nil {
		r.stop()
		return nil, fmt.Errorf("`%s` did not start huddle on %s (%v); it must be at that path on every host: %s",
			strings.Join(words, " "), host, command.ProcessState, strings.TrimSpace(complaints.String()))
	}
	r.caller = protocol.NewCaller(func(task protocol.Task) error { return agent.write(task) })
	go r.caller.Serve(func(result *protocol.Result) error { return agent.read(result) }) //nolint:errcheck // Calls fail from then on.
	return r, nil
}

func start(command *exec.Cmd) (in io.WriteCloser, out io.Reader, err error) {
	if in, err = command.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if out, err = command.StdoutPipe(); err != nil {
		return nil, nil, err
	}
	return in, out, command.Start()
}
