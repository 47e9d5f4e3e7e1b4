package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/discovery"
	"github.com/huddle-sched/huddle/server/state"
)

// The files that a server writes into its data directory.
const (
	AdminTokenFile = "admin.token"
	JoinTokenFile  = "join.token"
	AuthorityFile  = "ca.pem"
)

// Config describes a server. Start from DefaultConfig.
type Config struct {
	DataDir string
	// DatabaseURL, when empty, makes the server run a private PostgreSQL in DataDir.
	DatabaseURL string
	// Throwaway lets that database skip the disk's flushes.
	Throwaway bool
	// JoinFile, if set, gets a copy of the join token, for probes that must not see DataDir.
	JoinFile string
	// Listen is the loopback host:port of plain HTTP.
	Listen string
	// Bind is the address of TLS and gossip. When unset it is Listen's.
	Bind netip.Addr
	// Advertise is the host that tokens name. When empty it follows from Bind.
	Advertise string
	// Port is the TLS port, and gossip uses the next. Zero takes any free ones.
	Port uint16

	ProbeMode               client.ProbeMode
	Budget, CrossZoneBudget cluster.Bytes
	ForgetAfter             time.Duration
	// Keep is how many ended jobs, events and lines of the audit trail are kept.
	Keep  int
	Queue coscheduler.Config
	// Grace is how long a job that must end has from SIGTERM to SIGKILL.
	Grace  time.Duration
	Timers state.Timers
	Log    *slog.Logger
}

// DefaultConfig keeps to loopback and a private database.
func DefaultConfig() Config {
	return Config{
		DataDir:         datadir.Default("server"),
		Listen:          "127.0.0.1:7700",
		Port:            protocol.ServerPort,
		Budget:          discovery.DefaultBudget,
		CrossZoneBudget: discovery.DefaultCrossZoneBudget,
		ForgetAfter:     7 * 24 * time.Hour,
		Keep:            100_000,
		Queue:           coscheduler.DefaultConfig(),
		Grace:           5 * time.Second,
		Timers:          state.DefaultTimers,
		Log:             slog.Default(),
	}
}

// Check reports a setting that cannot work, by its flag's name.
func (c Config) Check() error {
	host, _, err := net.SplitHostPort(c.Listen)
	if err != nil || !client.IsLoopback(host) {
		return fmt.Errorf("--listen is plain HTTP, so it must be a loopback address with a port, not %q; other machines use TLS on --bind", c.Listen)
	}
	if c.ProbeMode != "" && c.ProbeMode.Check() != nil {
		return fmt.Errorf("--probing: %w", c.ProbeMode.Check())
	}
	if c.Port == math.MaxUint16 {
		return errors.New("--port must be below 65535, since gossip uses the next")
	}
	if c.Keep < 1 || c.Grace < 0 {
		return errors.New("--keep must be at least 1, and --grace not negative")
	}
	return c.Queue.Check()
}

// addresses returns the hosts that tokens name, and the address that gossip gives out.
func (c Config) addresses(ctx context.Context, bind netip.Addr) (hosts []string, gossip netip.Addr, err error) {
	reachable := []netip.Addr{bind}
	if bind.IsUnspecified() {
		reachable = localAddresses(bind)
	}
	if c.Advertise == "" {
		for _, address := range reachable {
			hosts = append(hosts, address.String())
		}
		return hosts, reachable[0], nil
	}
	if gossip, err = protocol.Resolve(ctx, c.Advertise, bind); err != nil {
		return nil, gossip, fmt.Errorf("--advertise: %w", err)
	}
	if gossip.IsLoopback() && !bind.IsLoopback() {
		// Many machines know their own name only as a loopback address.
		gossip = reachable[0]
	}
	return []string{c.Advertise}, gossip, nil
}

// localAddresses lists this machine's addresses that a wildcard listens on, loopback last.
func localAddresses(wildcard netip.Addr) (reachable []netip.Addr) {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() && (prefix.Addr().Is4() || wildcard.Is6()) {
			reachable = append(reachable, prefix.Addr())
		}
	}
	return append(reachable, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
}
