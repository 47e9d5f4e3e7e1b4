// Package probe is the agent on each node: it reports the node's load, and runs the tests that the server hands out.
package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"

	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/gossip"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
)

// Config describes a probe. Start from DefaultConfig.
type Config struct {
	// JoinToken may be empty once the probe has enrolled.
	JoinToken string
	Name      string
	// DataDir, when empty, is a default that holds Name, so that nodes with one home directory do not share it.
	DataDir string
	// Bind is the address of gossip. When unset it is the one that reaches the server.
	Bind netip.Addr
	// Advertise is the host that others use, if that is not Bind.
	Advertise string
	// DataNetwork names the interface to measure, by CIDR or by name. When empty it is Bind's.
	DataNetwork string
	// Port is the test port, and gossip uses the next. Zero takes any free ones.
	Port uint16
	// CPUs and GPUs, unless negative, replace the counts that the probe finds.
	CPUs, GPUs int
	Labels     map[string]string
	// RunAs is who runs jobs: "submitter", "self" or a user's name. When empty the probe runs none.
	RunAs string
	// Share is the one folder that transfers may read and write. When empty there is none.
	Share   string
	Buffers BufferConfig
	// Dial, if set, makes the tests' connections.
	Dial measure.Dialer
	Log  *slog.Logger
}

// DefaultConfig has all but the join token.
func DefaultConfig() Config {
	name, _ := os.Hostname()
	return Config{Name: name, Port: protocol.ProbePort, CPUs: -1, GPUs: -1, Log: slog.Default()}
}

// ErrSetup marks a setting that cannot work on this host.
var ErrSetup = errors.New("the probe cannot start")

func setupError(err error) error { return fmt.Errorf("%w: %w", ErrSetup, err) }

type agent struct {
	Config
	*identity
	hello   protocol.Hello
	host    *measure.Host
	control netip.Addr
	meter   *measure.Meter
	workers sync.WaitGroup

	// epoch is the highest that any server has shown.
	epoch int64
	// turn is the index of the server last tried.
	turn int
	// member is nil until the first welcome brings the key.
	member *gossip.Member
	leader atomic.Pointer[leader]
	sampler
	jobs      jobs
	transfers transfers
}

// leader is the server's place in the gossip.
type leader struct{ member, address string }

// Run joins the cluster and serves it until ctx ends. It returns early only when it is refused for good.
func Run(ctx context.Context, config Config) error {
	a := &agent{Config: config, turn: -1, hello: protocol.Hello{Instance: rand.Text()}}
	err := a.run(ctx)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *agent) run(ctx context.Context) error {
	if err := a.describeHost(); err != nil {
		return setupError(err)
	}
	if a.DataDir == "" {
		a.DataDir = datadir.Default("probes", a.Name)
	}
	dir, err := datadir.Open(a.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if a.identity, err = loadIdentity(dir, a.JoinToken); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		if a.workers.Wait(); a.member != nil {
			a.member.Leave()
		}
	}()
	if err := a.startJobs(ctx); err != nil {
		return err
	}
	route, err := a.reachServer(ctx)
	if err != nil {
		return err
	}
	if err := a.openTestPort(ctx, route); err != nil {
		return err
	}
	defer a.meter.Tester.Close()
	if err := errors.Join(a.joinJobs(ctx), a.startTransfers(ctx)); err != nil {
		return err
	}
	return a.stayConnected(ctx)
}

func (a *agent) describeHost() error {
	host, err := measure.OpenHost()
	if err != nil {
		return err
	}
	node := host.Node
	node.Name, node.Labels = a.Name, a.Labels
	if a.CPUs >= 0 {
		node.CPUs = a.CPUs
	}
	if a.GPUs >= 0 {
		node.GPUs = a.GPUs
	}
	a.hello.Node, a.host = node, host
	return node.Check()
}
