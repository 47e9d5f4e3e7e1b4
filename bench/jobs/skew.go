//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner"
	"github.com/huddle-sched/huddle/probe/runner/confine"
	"github.com/huddle-sched/huddle/probe/runner/gang"
)

const (
	skewSpan = 3 * time.Second
	// skewWarmUp is left out, since the jobs are starting then.
	skewWarmUp = 500 * time.Millisecond
	skewTarget = 500 * time.Microsecond
)

// The first clock is the reference. No offset is a whole number of slices. Each node needs a core, and two are the least.
var skewedClocks = []gang.Clock{
	{Offset: 5*time.Hour + 3*time.Millisecond, Drift: 40e-6},
	{Offset: 7 * time.Millisecond, Drift: -200e-6},
	{Offset: 900*time.Hour + 11*time.Millisecond, Drift: 200e-6},
	{Offset: time.Minute + 16*time.Millisecond, Drift: -50e-6},
}[:min(4, max(2, runtime.NumCPU()))]

// thaws is a Hook for all the nodes, which notes when each turn begins on the one true clock.
type thaws struct {
	mu     sync.Mutex
	byTurn map[int64][]time.Duration
}

func (t *thaws) BeforeThaw(string) {
	now := skewedClocks[0].Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	turn := int64(now.Round(shortSlice) / shortSlice)
	t.byTurn[turn] = append(t.byTurn[turn], now)
}

func (*thaws) Join(string, protocol.Spec, int, int) ([]string, error) { return nil, nil }
func (*thaws) BeforeFreeze(string, time.Time)                         {}
func (*thaws) UsesBuffers(string) bool                                { return false }
func (*thaws) Frozen(string)                                          {}
func (*thaws) Leave(string) string                                    { return "" }

// skews returns, for each turn, the time from the first node's thaw to the last. A turn that a node missed counts as a whole slice.
func (t *thaws) skews(from, to time.Duration) (seconds []float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for turn := int64(from/shortSlice) + 1; turn < int64(to/shortSlice); turn++ {
		skew := shortSlice
		if moments := t.byTurn[turn]; len(moments) == len(skewedClocks) {
			skew = slices.Max(moments) - slices.Min(moments)
		}
		seconds = append(seconds, skew.Seconds())
	}
	slices.Sort(seconds)
	return seconds
}

// measureSkew runs the probes' runners in this process, since a real probe's clock cannot be made to drift.
func measureSkew(b *harness.Bench) error {
	// Each node gets as many of Go's processors as a probe of its own would.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(skewedClocks) * runtime.GOMAXPROCS(0)))
	dir, err := os.MkdirTemp("", "huddle-skew")
	if err != nil {
		return err
	}
	// Shims end their jobs when their folders go.
	defer os.RemoveAll(dir)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { defer conn.Close(); skewedClocks[0].Answer(conn) }()
		}
	}()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	hook := &thaws{byTurn: map[int64][]time.Duration{}}
	for node := range skewedClocks {
		if err := startSpinners(ctx, dir, node, listener.Addr().String(), hook); err != nil {
			return err
		}
	}
	time.Sleep(skewWarmUp)
	from := skewedClocks[0].Now()
	time.Sleep(time.Duration(b.Repeats) * skewSpan)
	skews := hook.skews(from, skewedClocks[0].Now())
	inMicroseconds := func(part float64) string { return fmt.Sprintf("%.0f us", 1e6*skews[int(part*float64(len(skews)-1))]) }
	harness.Header(fmt.Sprintf("From the first to the last of %d nodes to thaw a spinning job, with clocks hours apart that drift by up to 200 ppm.", len(skewedClocks)),
		"Slice", "Switches", "Median", "95th percentile", "Target")
	harness.Row(shortSlice.String(), fmt.Sprint(len(skews)), inMicroseconds(0.5), inMicroseconds(0.95), verdict(skewTarget.String(), harness.Median(skews) < skewTarget.Seconds()))
	return nil
}

// startSpinners starts a node on whose one CPU two jobs take turns.
func startSpinners(ctx context.Context, dir string, node int, reference string, hook runner.Hook) error {
	host, hostErr := measure.OpenHost()
	users, err := runner.RunAs(protocol.RunAsSelf)
	if err := errors.Join(hostErr, err); err != nil {
		return err
	}
	name := fmt.Sprint("n", node)
	r, err := runner.Open(ctx, runner.Config{Dir: filepath.Join(dir, name), Node: name, Users: users, Host: host, CPUs: 1,
		Hierarchy: confine.Discover(), Clock: skewedClocks[node], Hook: hook, Log: slog.Default()})
	if err != nil {
		return err
	}
	r.Join("lo", func(_ context.Context, peer protocol.Peer) (net.Conn, error) { return net.Dial("tcp", peer.Address) })
	spec := &protocol.Spec{Command: []string{"sh", "-c", "while :; do :; done"}, Cosched: "gang", Hosts: make([]protocol.Host, 1), HostOf: []int{0}, CPUs: []int{0}}
	r.Obey(protocol.Orders{
		Launches:  []protocol.Launch{{ID: "a", Phase: protocol.Running, Spec: spec}, {ID: "b", Phase: protocol.Running, Spec: spec}},
		Timetable: protocol.Timetable{Slice: shortSlice, Rows: [][]string{{"a"}, {"b"}}, Reference: protocol.Peer{ID: "n0", Address: reference}},
	})
	return nil
}
