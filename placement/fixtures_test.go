package placement_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// racks makes a tree with thin uplinks, whose node i is in rack i mod count.
func racks(count, nodesEach, cpus int) cluster.Cluster {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "spine"}}}
	for rack := range count {
		c.Switches = append(c.Switches, cluster.Switch{
			Name: fmt.Sprint("rack", rack), Uplink: &cluster.Uplink{To: "spine", Link: cluster.Link{Latency: 3, Bandwidth: 100}},
		})
	}
	for node := range count * nodesEach {
		c.Nodes = append(c.Nodes, cluster.Node{
			Name: fmt.Sprint("n", node), CPUs: cpus,
			Uplink: &cluster.Uplink{To: fmt.Sprint("rack", node%count), Link: cluster.Link{Latency: 6, Bandwidth: 400}},
		})
	}
	return c
}

// measured adds the noise of measurement to every link.
func measured(c cluster.Cluster, seed uint64) cluster.Cluster {
	rng := rand.New(rand.NewPCG(seed, 0))
	disturb := func(uplink *cluster.Uplink) {
		uplink.Bandwidth += uplink.Bandwidth * cluster.Mbps(rng.IntN(41)-20) / 1000
		uplink.Latency += uplink.Latency * cluster.Microseconds(rng.IntN(41)-20) / 100
	}
	for _, node := range c.Nodes {
		disturb(node.Uplink)
	}
	for _, rack := range c.Switches[1:] {
		disturb(rack.Uplink)
	}
	return c
}

// sized makes one switch of nodes with these CPUs.
func sized(cpus ...int) cluster.Cluster {
	c := racks(1, len(cpus), 0)
	for i := range cpus {
		c.Nodes[i].CPUs = cpus[i]
	}
	return c
}

func newFabric(t failer, c cluster.Cluster) *placement.Fabric {
	t.Helper()
	network, err := cluster.NewNetwork(c)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return placement.NewFabric(network)
}

func idle(t failer, c cluster.Cluster) placement.Pool {
	t.Helper()
	return placement.Pool{Fabric: newFabric(t, c), Nodes: make([]placement.NodeState, len(c.Nodes))}
}

func pattern(t failer, spec string, ranks int) *traffic.Matrix {
	t.Helper()
	matrix, err := traffic.FromPattern(spec, ranks)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return matrix
}

// renumbered returns the same flows among shuffled ranks.
func renumbered(matrix *traffic.Matrix) *traffic.Matrix {
	names := rand.New(rand.NewPCG(7, 7)).Perm(matrix.Ranks)
	shuffled := &traffic.Matrix{Ranks: matrix.Ranks, Flows: slices.Clone(matrix.Flows)}
	for i, flow := range matrix.Flows {
		shuffled.Flows[i].Src, shuffled.Flows[i].Dst = int32(names[flow.Src]), int32(names[flow.Dst])
	}
	return shuffled
}

// place returns a checked answer.
func place(t failer, pool placement.Pool, request placement.Request) *placement.Placement {
	t.Helper()
	answer, err := placement.Place(context.Background(), pool, request)
	if err != nil {
		t.Fatalf("%v", err)
	}
	checkAnswer(t, pool, request, answer)
	return answer
}

func nodesUsed(answer *placement.Placement) []int {
	return slices.Compact(slices.Sorted(slices.Values(answer.Nodes)))
}

// crossings counts the flows between switches.
func crossings(pool placement.Pool, matrix *traffic.Matrix, answer *placement.Placement) (count int) {
	network := pool.Fabric.Network()
	for _, flow := range matrix.Flows {
		if network.Parent(answer.Nodes[flow.Src]) != network.Parent(answer.Nodes[flow.Dst]) {
			count++
		}
	}
	return count
}
