// Package doctor looks for what keeps a cluster from working, and says what to do about it.
package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
)

const dialPatience = 3 * time.Second

// Verdict is how bad a finding is.
type Verdict string

// The verdicts.
const (
	Fine    Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Finding is the outcome of one check.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Check   string  `json:"check"`
	Detail  string  `json:"detail"`
}

// Report collects findings.
type Report struct {
	Findings []Finding `json:"findings"`
}

func (r *Report) add(verdict Verdict, check, format string, arguments ...any) {
	r.Findings = append(r.Findings, Finding{verdict, check, fmt.Sprintf(format, arguments...)})
}

// HasProblem reports whether anything is broken.
func (r *Report) HasProblem() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Verdict == Problem })
}

// Host checks what this machine offers to jobs. It says nothing where there is no /proc.
func (r *Report) Host() {
	mounts, err := procfs.GetMounts()
	switch {
	case err != nil:
	case slices.ContainsFunc(mounts, func(mount *procfs.MountInfo) bool { return mount.FSType == "cgroup2" }):
		r.add(Fine, "freezer", "this machine has cgroup v2, whose freezer switches gangs")
	default:
		r.add(Warning, "freezer", "this machine has no cgroup v2 mounted, and so no freezer: a probe here would switch gangs with signals")
	}
}

// Ports tries the servers that a token names, from this machine, and reports whether any answers.
func (r *Report) Ports(ctx context.Context, cluster token.Token) (reached bool) {
	var failures []error
	dialer := &net.Dialer{Timeout: dialPatience}
	for _, address := range cluster.Servers {
		conn, err := (&tls.Dialer{NetDialer: dialer, Config: cluster.TLSConfig()}).DialContext(ctx, "tcp", address)
		if err != nil {
			failures = append(failures, explainDial(address, err))
			continue
		}
		conn.Close()
		reached = true
		r.add(Fine, "server port", "%s answers, and is this cluster's", address)
		server := netip.MustParseAddrPort(conn.RemoteAddr().String())
		gossip := netip.AddrPortFrom(server.Addr(), protocol.GossipPort(server.Port())).String()
		// A refusal is no fault, since only the leader gossips.
		if conn, err = dialer.DialContext(ctx, "tcp", gossip); err == nil {
			conn.Close()
		} else if !errors.Is(err, syscall.ECONNREFUSED) {
			r.add(Problem, "gossip port", "%v, for UDP too", explainDial(gossip, err))
		}
	}
	for _, failure := range failures {
		r.add(map[bool]Verdict{true: Warning, false: Problem}[reached], "server port", "%v", failure)
	}
	return reached
}

func explainDial(address string, err error) error {
	switch timeout, _ := errors.AsType[net.Error](err); {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%s refuses connections: start the server, give it a --bind that this machine can reach, or open that port", address)
	case timeout != nil && timeout.Timeout():
		return fmt.Errorf("%s is blocked, or its machine is off: open that port", address)
	}
	return fmt.Errorf("%s: %w", address, err)
}

// Cluster has the server try its database and its probes.
func (r *Report) Cluster(ctx context.Context, api *client.Client) {
	if err := api.Ready(ctx); err != nil {
		r.add(Problem, "server", "%v", err)
	} else {
		r.add(Fine, "server", "it leads, and reaches its database")
	}
	checkup, err := api.Checkup(ctx)
	ownSkew := time.Since(checkup.Date)
	var nodes []client.Node
	if err == nil {
		nodes, err = api.Nodes(ctx)
	}
	if err != nil {
		r.add(Problem, "nodes", "they could not be checked: %v", err)
		return
	}
	if ownSkew.Abs() > maxSkew {
		r.add(Warning, "clock", "this machine's clock is %s the server's: %s", describeSkew(ownSkew), clockAdvice)
	}
	r.Nodes(checkup.Nodes, nodes)
}
