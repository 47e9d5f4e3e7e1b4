//go:build linux

package e2e

import (
	"errors"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

func TestCutOffNodeGetsNoPlacementAndComesBack(t *testing.T) {
	const victim = "n2"
	s, _ := discover(t, up(t, twoRacks(3)))
	ring := func(ranks int) (client.Placement, error) {
		return s.API.Place(t.Context(), client.PlacementRequest{Pattern: "ring", Ranks: ranks})
	}
	must(t, s.Cut(victim))
	awaitNode(t, s, victim, "suspect", func(node client.Node) bool { return !isAlive(node) })
	_, err := ring(len(s.Hosts))
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Refusal == nil || problem.Refusal.Never {
		t.Fatalf("a job on every node should be refused for now, got %v", err)
	}
	placed, err := ring(len(s.Hosts) - 1)
	must(t, err)
	if slices.Contains(placed.Hosts, victim) {
		t.Errorf("%v uses %s, which is cut off", placed.Hosts, victim)
	}

	must(t, s.Mend(victim))
	must(t, lab.Await(patience, func() error {
		placed, err = ring(len(s.Hosts))
		return err
	}))
	if s.Crossings(placed.Hosts) != 2 {
		t.Errorf("the ring %v should cross %v twice", placed.Hosts, s.Racks())
	}
}

func TestNodeReturnsWithANewAddress(t *testing.T) {
	const mover = "n3"
	s, _ := discover(t, up(t, twoRacks(3)))
	before := awaitNode(t, s, mover, "alive", isAlive)
	s.Probes[mover].Stop(syscall.SIGKILL)
	must(t, s.Readdress(mover))
	movedAt := time.Now().Truncate(time.Second)
	must(t, s.StartProbe(mover, "./huddle", "probe", "--cpus", "1"))

	after := awaitNode(t, s, mover, "alive at its new address", func(node client.Node) bool { return isAlive(node) && node.Address == s.Address(mover) })
	if after.ID != before.ID {
		t.Errorf("the id changed from %s to %s", before.ID, after.ID)
	}
	found, err := s.Discovered(t.Context())
	must(t, err)
	must(t, s.CheckRacks(found))
	for _, reading := range s.Readings(found) {
		if reading.Name == mover && reading.MeasuredAt.Before(movedAt) {
			t.Errorf("the link was measured at %v, before the move at %v", reading.MeasuredAt, movedAt)
		}
	}
	for _, host := range s.Hosts {
		awaitNode(t, s, host, "alive", isAlive)
	}
}

func TestStallingProbeIsNeitherDownNorMoved(t *testing.T) {
	const staller, stall, stalls = "n2", 2 * time.Second, 5
	s, before := discover(t, up(t, twoRacks(3)))
	for i := range stalls {
		must(t, s.Probes[staller].Signal(syscall.SIGSTOP))
		if i == 0 { // The stalls must hit some measurements.
			_, err := s.API.Rediscover(t.Context())
			must(t, err)
		}
		time.Sleep(stall)
		must(t, s.Probes[staller].Signal(syscall.SIGCONT))
		time.Sleep(stall / 2)
	}
	after, err := s.Discovered(t.Context())
	must(t, err)
	if was, now := lab.Switches(before), lab.Switches(after); !maps.Equal(was, now) {
		t.Errorf("the racks changed from %v to %v", was, now)
	}
	refuseEvents(t, s, "node_down", "node_moved")
}

func TestPartialPartition(t *testing.T) {
	const loner, friend = "n5", "n0"
	for name, bothWays := range map[string]bool{"both ways": true, "incoming only": false} {
		t.Run(name, func(t *testing.T) {
			s, _ := discover(t, up(t, twoRacks(3), "nft"))
			strangers := []string{"n1", "n2", "n3", "n4"}
			for _, stranger := range strangers {
				must(t, s.Drop(stranger, loner))
				if bothWays {
					must(t, s.Drop(loner, stranger))
				}
			}
			found := rediscover(t, s)
			if got := unreachableFrom(t, found, loner); !slices.Equal(got, strangers) {
				t.Errorf("%s cannot reach %v, but the cluster file says %v", loner, strangers, got)
			}

			// A chain over all six nodes fits only with the loner at one end, next to its friend.
			chain, err := s.Place("--pattern", "halo2d:1x6,open")
			must(t, err)
			if chain[0] != loner {
				slices.Reverse(chain)
			}
			if chain[0] != loner || chain[1] != friend {
				t.Errorf("neighbours in the chain %v cannot talk", chain)
			}
			ring, err := s.Place("--pattern", "ring", "--ranks", "5")
			must(t, err)
			if slices.Contains(ring, loner) {
				t.Errorf("neighbours in the ring %v cannot talk", ring)
			}
			refuseEvents(t, s, "node_down")
		})
	}
}

// unreachableFrom lists the far ends of the broken pairs, all of which must have this node at one end.
func unreachableFrom(t *testing.T, found cluster.Cluster, node string) (others []string) {
	t.Helper()
	for _, ends := range found.Unreachable {
		switch node {
		case ends.From:
			others = append(others, ends.To)
		case ends.To:
			others = append(others, ends.From)
		default:
			t.Errorf("%s and %s are said to be unreachable", ends.From, ends.To)
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}
