//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

func TestRingRunsRackByRackOnADiscoveredNetwork(t *testing.T) {
	s, found := discover(t, up(t, twoRacks(4), lab.MPIPrograms...))
	checkSpeeds(t, s.Lab, found)
	if s.Crossings(s.Hosts) <= 2 {
		t.Fatal("address order is already the best, so this lab proves nothing")
	}
	ring, err := s.Place("--pattern", "ring", "--ranks", "8")
	must(t, err)
	if !slices.Equal(slices.Sorted(slices.Values(ring)), s.Hosts) || s.Crossings(ring) != 2 {
		t.Fatalf("the ring %v should use each host of %v once, and cross racks twice", ring, s.Racks())
	}
	_, err = s.TimeMPIBench(ring, "./mpibench", "ring", "65536", "2")
	must(t, err)
}

func withControlNetwork(hostsEach int) lab.Config {
	config := twoRacks(hostsEach)
	config.Control = 20
	return config
}

func TestDataNetworkIsMeasuredInsteadOfTheControlNetwork(t *testing.T) {
	s, found := discover(t, up(t, withControlNetwork(3)), "--data-network", lab.DataNetwork)
	checkSpeeds(t, s.Lab, found)
	list, err := lab.Decode[client.NodeList](s.Huddle("nodes", "-o", "json"))
	must(t, err)
	for _, node := range list.Nodes {
		if node.Address != s.Address(node.Name) || node.Interface != "eth0" || len(node.Warnings) > 0 {
			t.Errorf("want eth0, %s and no warning, got %+v", s.Address(node.Name), node)
		}
	}
}

func TestProbeWarnsOfAFasterUnusedInterface(t *testing.T) {
	const advice = "--data-network eth0"
	s := serve(t, up(t, withControlNetwork(1)))
	must(t, s.StartProbe("n0", "./huddle", "probe"))
	awaitNode(t, s, "n0", "alive", isAlive)
	list, err := lab.Decode[client.NodeList](s.Huddle("nodes", "-o", "json"))
	must(t, err)
	if node := list.Nodes[0]; node.Address != s.ControlAddress("n0") || len(node.Warnings) != 1 || !strings.Contains(node.Warnings[0], advice) {
		t.Errorf("want the control address and one warning with %q, got %+v", advice, node)
	}
	if log := s.Probes["n0"].Log(); !strings.Contains(log, advice) {
		t.Errorf("the probe's log lacks %q:\n%s", advice, log)
	}
}
