package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/server"
)

// patience outlasts several routine checks of the network, in case noise spoils one.
const patience = 3 * time.Minute

var (
	quiet = slog.New(slog.DiscardHandler)
	sites atomic.Int32
)

// site is a real server on a real database, which can be stopped and started again.
type site struct {
	*testing.T
	*server.Server
	config server.Config
	api    *client.Client
	stop   func() error
	links  *emunet.Network
	dir    string
}

func newSite(t *testing.T, adjust ...func(*server.Config)) *site {
	t.Helper()
	s := &site{T: t, config: server.DefaultConfig(), dir: t.TempDir()}
	s.config.DataDir, s.config.Throwaway, s.config.Log = filepath.Join(s.dir, "server"), true, quiet
	// An address of its own lets each site use the fixed ports, and find them again after a restart.
	s.config.Listen = fmt.Sprintf("127.78.%d.%d:7700", os.Getpid()%250, sites.Add(1)%250+1)
	for _, change := range adjust {
		change(&s.config)
	}
	s.start()
	return s
}

func (s *site) start() {
	s.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	running := must(server.Start(ctx, s.config))(s)
	s.Server, s.api = running, must(client.New(running.AdminToken, ""))(s)
	s.stop = sync.OnceValue(func() error {
		cancel()
		return running.Wait()
	})
	stop := s.stop
	s.Cleanup(func() { _ = stop() })
}

func (s *site) restart() {
	s.Helper()
	if err := s.stop(); err != nil {
		s.Fatal(err)
	}
	http.DefaultClient.CloseIdleConnections()
	s.start()
}

// agent is a real probe.
type agent struct {
	cancel context.CancelFunc
	ended  func() error
}

func (a agent) stop() error {
	a.cancel()
	return a.ended()
}

func (s *site) startProbe(node cluster.Node, dir string) agent {
	ctx, cancel := context.WithCancel(context.Background())
	ended, token := make(chan error, 1), s.JoinToken
	go func() { ended <- demo.RunProbe(ctx, token, node, s.links, filepath.Join(s.dir, dir), s.config.Log) }()
	a := agent{cancel, sync.OnceValue(func() error { return <-ended })}
	s.Cleanup(func() { _ = a.stop() })
	return a
}

// populate starts a probe for each node of an emulated network, and waits until they are discovered.
func (s *site) populate(network cluster.Cluster) map[string]agent {
	s.Helper()
	s.links = must(emunet.New(network))(s)
	agents := map[string]agent{}
	for _, node := range network.Nodes {
		agents[node.Name] = s.startProbe(node, node.Name)
	}
	s.awaitDiscovery(len(agents))
	return agents
}

func (s *site) awaitDiscovery(nodes int) {
	s.Helper()
	if err := s.api.AwaitDiscovery(s.Context(), nodes, patience, func(client.Discovery) {}); err != nil {
		s.Fatal(err)
	}
}

func (s *site) declare(c cluster.Cluster) { s.Helper(); must(s.api.Declare(s.Context(), c))(s) }

func (s *site) cluster() cluster.Cluster { s.Helper(); return must(s.api.Cluster(s.Context()))(s) }

func (s *site) node(name string) client.Node {
	s.Helper()
	return must(s.api.Node(s.Context(), name))(s)
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("never happened: %s", what)
		}
	}
}

func (s *site) awaitState(name string, state client.NodeState) {
	s.Helper()
	s.eventually(name+" is "+string(state), func() bool {
		node, err := s.api.Node(s.Context(), name)
		return err == nil && node.State == state
	})
}

type response struct {
	status int
	header http.Header
	body   string
}

// send makes a call in plain HTTP, as the admin unless the headers say otherwise.
func (s *site) send(method, path, body string, headers ...string) response {
	s.Helper()
	request := must(http.NewRequestWithContext(s.Context(), method, s.URL+path, strings.NewReader(body)))(s)
	request.Header.Set("Authorization", "Bearer "+s.AdminToken)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer answer.Body.Close()
	return response{answer.StatusCode, answer.Header, string(must(io.ReadAll(answer.Body))(s))}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func statusOf(err error) int {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// racksOf returns each node's switch.
func racksOf(c cluster.Cluster) map[string]string {
	racks := map[string]string{}
	for _, node := range c.Nodes {
		racks[node.Name] = node.Uplink.To
	}
	return racks
}

// declarable is two racks of four nodes with the given CPUs.
func declarable(cpus int) cluster.Cluster {
	return withCPUs(emunet.Racks([]int{4, 4}, 400, 100, 3), cpus)
}

func withCPUs(c cluster.Cluster, cpus int) cluster.Cluster {
	for i := range c.Nodes {
		c.Nodes[i].CPUs, c.Nodes[i].Memory = cpus, 16*cluster.GiB
	}
	return c
}
