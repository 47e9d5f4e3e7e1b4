//go:build linux

// Package e2e tests the real binary on the namespace lab. The tests need root.
package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

// patience is far beyond what anything should take, since the machine may be busy.
const patience = 2 * time.Minute

var binary lab.Binary

func TestMain(m *testing.M) {
	if lab.Missing() == nil {
		var err error
		if binary, err = lab.Build(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	m.Run()
}

// twoRacks has slow links, which a busy machine can still fill.
func twoRacks(hostsEach int) lab.Config {
	return lab.Config{Racks: lab.Even(2, hostsEach), Seed: 1, Host: 200, Uplink: 50}
}

// up builds a lab for a test that needs these further programs.
func up(t *testing.T, config lab.Config, programs ...string) *lab.Lab {
	t.Helper()
	if err := lab.Missing(programs...); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	t.Parallel()
	l, err := lab.Up(binary, config)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func serve(t *testing.T, l *lab.Lab) *lab.Server {
	t.Helper()
	s, err := l.StartServer()
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the server's log:\n" + s.Process.Log())
		}
	})
	return s
}

// discover starts a server and probes of one CPU each, and checks the racks that they find.
func discover(t *testing.T, l *lab.Lab, probeFlags ...string) (*lab.Server, cluster.Cluster) {
	t.Helper()
	s := serve(t, l)
	must(t, s.StartProbes(append(probeFlags, "--cpus", "1")...))
	found, err := s.Discovered(t.Context())
	must(t, err)
	must(t, s.CheckRacks(found))
	return s, found
}

// rediscover returns the network as measured afresh.
func rediscover(t *testing.T, s *lab.Server) cluster.Cluster {
	t.Helper()
	_, err := s.Huddle("network", "rediscover")
	must(t, err)
	found, err := s.Discovered(t.Context())
	must(t, err)
	return found
}

// checkSpeeds asks only that each figure belongs to its link: the lab's rates differ fourfold.
func checkSpeeds(t *testing.T, l *lab.Lab, found cluster.Cluster) {
	t.Helper()
	readings := l.Readings(found)
	if want := len(l.Hosts) + len(l.Racks()); len(readings) != want {
		t.Errorf("%d links have a figure, want %d", len(readings), want)
	}
	for _, reading := range readings {
		if ratio := reading.Ratio(); ratio < 0.5 || ratio > 2 {
			t.Errorf("the link of %s reads %v, but is shaped to %v", reading.Name, reading.Bandwidth, reading.Shaped)
		}
	}
}

// awaitNode returns the node once it meets a condition.
func awaitNode(t *testing.T, s *lab.Server, name, what string, meets func(client.Node) bool) (node client.Node) {
	t.Helper()
	must(t, lab.Await(patience, func() (err error) {
		if node, err = s.API.Node(t.Context(), name); err == nil && !meets(node) {
			return fmt.Errorf("%s is not %s: %+v, %+v", name, what, node, node.Usage)
		}
		return err
	}))
	return node
}

func isAlive(node client.Node) bool { return node.State == client.Alive }

// refuseEvents fails if the server has announced anything of these kinds.
func refuseEvents(t *testing.T, s *lab.Server, kinds ...string) {
	t.Helper()
	events, err := s.Events(t.Context())
	must(t, err)
	for _, event := range events {
		if slices.Contains(kinds, event.Kind) {
			t.Errorf("false event %s: %s", event.Kind, event.Message)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
