//go:build linux

package runner

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner/confine"
)

// patience is far beyond what anything should take, since the machine may be busy.
const patience = time.Minute

var discovered = sync.OnceValue(confine.Discover)

// node is a Runner with the test for its server.
type node struct {
	t      *testing.T
	config Config
	*Runner
	stop   func()
	orders protocol.Orders

	mu     sync.Mutex
	report protocol.Report
	output map[string][]byte
	input  []byte
	// reference answers this node's questions about the time, unless it is nil.
	reference *node
}

// inBothModes runs a test with what cgroups there are, and with none.
func inBothModes(t *testing.T, test func(*testing.T, *node)) {
	t.Parallel()
	t.Run("cgroups", func(t *testing.T) { test(t, newNode(t)) })
	t.Run("signals", func(t *testing.T) { test(t, newNode(t, func(c *Config) { c.Hierarchy = confine.Hierarchy{} })) })
}

func need(t *testing.T, met bool, what string) {
	t.Helper()
	if !met && os.Getenv("CI") != "" {
		t.Fatal("this test needs", what)
	} else if !met {
		t.Skip("this test needs", what)
	}
}

func needPrograms(t *testing.T, programs ...string) {
	for _, program := range programs {
		_, err := exec.LookPath(program)
		need(t, err == nil, program)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(3 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that", what)
		}
	}
}

func newNode(t *testing.T, adjustments ...func(*Config)) *node {
	host, err := measure.OpenHost()
	must(t, err)
	users, err := RunAs(protocol.RunAsSelf)
	must(t, err)
	n := &node{t: t, output: map[string][]byte{}, orders: protocol.Orders{Cluster: "ours", Epoch: 2}, config: Config{
		Dir: t.TempDir(), Node: "here", Users: users, Host: host, CPUs: 4, Hierarchy: discovered(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}}
	for _, adjust := range adjustments {
		adjust(&n.config)
	}
	n.start()
	t.Cleanup(func() {
		defer n.stop()
		n.orders.Launches = nil
		n.obey()
		eventually(t, "the launches' files are gone", func() bool {
			left, _ := os.ReadDir(filepath.Join(n.Dir, launchesDir))
			return len(left) == 0
		})
	})
	return n
}

func (n *node) start() {
	ctx, cancel := context.WithCancel(context.Background())
	r, err := Open(ctx, n.config)
	must(n.t, err)
	r.Join("lo", n.dialReference)
	n.Runner = r
	n.report, _ = r.report()
	var server sync.WaitGroup
	server.Go(func() {
		r.Serve(ctx, func(report protocol.Report) error {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.report = report
			return nil
		}, n)
	})
	n.stop = func() { cancel(); server.Wait(); r.Wait() }
}

func (n *node) dialReference(context.Context, protocol.Peer) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.reference == nil {
		return nil, net.ErrClosed
	}
	near, far := net.Pipe()
	go n.reference.config.Clock.Answer(far)
	return near, nil
}

func (n *node) SendOutput(_ context.Context, launch string, offset int64, frames []byte) (int64, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if offset == int64(len(n.output[launch])) {
		n.output[launch] = append(n.output[launch], frames...)
	}
	return int64(len(n.output[launch])), nil
}

func (n *node) FetchInput(_ context.Context, _ string, offset int64) (protocol.Input, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	rest := n.input[offset:]
	return protocol.Input{Data: rest[:min(len(rest), protocol.MaxChunk)], End: len(rest) <= protocol.MaxChunk}, nil
}

// script is a job with its ranks all on one node, each with a CPU.
func script(ranks int, text string) protocol.Spec {
	spec := protocol.Spec{Job: "job", Command: []string{"sh", "-c", text}, Dir: "/", Grace: patience, Cosched: "gang", Memory: cluster.GiB,
		Hosts: []protocol.Host{{Name: "n1", Peer: protocol.Peer{Address: "127.0.0.1:1"}}}, HostOf: make([]int, ranks)}
	for cpu := range ranks {
		spec.CPUs = append(spec.CPUs, cpu)
	}
	return spec
}

func (n *node) obey() {
	n.orders.Sequence++
	n.Obey(n.orders)
}

func (n *node) order(launch protocol.Launch) {
	n.orders.Launches = append(slices.DeleteFunc(n.orders.Launches, func(old protocol.Launch) bool { return old.ID == launch.ID }), launch)
	n.obey()
}

func (n *node) status(id string) protocol.Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	if at := slices.IndexFunc(n.report.Launches, func(s protocol.Status) bool { return s.ID == id }); at >= 0 {
		return n.report.Launches[at]
	}
	return protocol.Status{}
}

// await returns the status once it has reached a phase, and all of its output has come.
func (n *node) await(id string, phase protocol.Phase) (status protocol.Status) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint(id, " reaches phase ", phase), func() bool {
		status = n.status(id)
		n.mu.Lock()
		defer n.mu.Unlock()
		return status.Phase >= phase && int64(len(n.output[id])) >= status.Output
	})
	return status
}

func (n *node) prepare(id string, spec protocol.Spec) protocol.Status {
	n.t.Helper()
	n.order(protocol.Launch{ID: id, Phase: protocol.Prepared, Spec: &spec})
	return n.await(id, protocol.Prepared)
}

func (n *node) launch(id string, spec protocol.Spec) {
	n.t.Helper()
	n.order(protocol.Launch{ID: id, Phase: protocol.Running, MasterPort: n.prepare(id, spec).Port})
	n.await(id, protocol.Running)
}

func (n *node) run(id string, spec protocol.Spec) protocol.Status {
	n.t.Helper()
	n.launch(id, spec)
	return n.await(id, protocol.Ended)
}

func (n *node) cancel(id string) protocol.Status {
	n.t.Helper()
	n.order(protocol.Launch{ID: id, Phase: protocol.Ended})
	return n.await(id, protocol.Ended)
}

// written returns what a rank has written to one of its streams.
func (n *node) written(id string, rank int32, stderr bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	frames, _, err := protocol.SplitFrames(n.output[id])
	must(n.t, err)
	var text strings.Builder
	for _, frame := range frames {
		if frame.Rank == rank && frame.Stderr == stderr {
			text.Write(frame.Data)
		}
	}
	return text.String()
}

// printedIDs returns the process ids on the first line of rank 0.
func (n *node) printedIDs(id string) (ids []int) {
	n.t.Helper()
	eventually(n.t, id+" prints a line", func() bool { return strings.Contains(n.written(id, 0, false), "\n") })
	line, _, _ := strings.Cut(n.written(id, 0, false), "\n")
	for word := range strings.FieldsSeq(line) {
		process, err := strconv.Atoi(word)
		must(n.t, err)
		ids = append(ids, process)
	}
	return ids
}

func alive(id int) bool {
	process, err := procfs.NewProc(id)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
}

func checkFailure(t *testing.T, status protocol.Status, code int, words string) {
	t.Helper()
	if status.Phase != protocol.Ended || status.ExitCode != code || !strings.Contains(status.Failure, words) || (words == "") != (status.Failure == "") {
		t.Errorf("the status is %+v, want code %d and %q", status, code, words)
	}
}
