package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

const (
	latencyRanks = 64
	latencyCalls = 2000
	mebibyte     = 1 << 20
)

var patterns = []string{"ring", "halo2d", "halo3d", "allreduce", "alltoall"}

// latency prints what the construction alone costs for a small job.
func (s settings) latency(clusterFile string) error {
	network, err := formats.ReadFile(clusterFile)
	if err != nil {
		return err
	}
	fabric := placement.NewFabric(network)
	s.budget = 0
	for _, pattern := range patterns {
		if !s.only.MatchString(pattern) {
			continue
		}
		matrix, err := traffic.FromPattern(pattern, latencyRanks)
		if err != nil {
			return err
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := cpuTime()
		for range latencyCalls {
			if _, err := s.place(fabric, placement.Request{Traffic: matrix}); err != nil {
				return err
			}
		}
		cpu := cpuTime() - start
		runtime.ReadMemStats(&after)
		fmt.Printf("%-10s %6.3f ms of CPU, %4d allocations and %4d KiB a call\n", pattern, milliseconds(cpu)/latencyCalls,
			(after.Mallocs-before.Mallocs)/latencyCalls, (after.TotalAlloc-before.TotalAlloc)/latencyCalls>>10)
	}
	return nil
}

// scale prints time and memory at three sizes, each ten times the last.
func (s settings) scale() error {
	fmt.Printf("%-28s %8s %8s %9s %8s %8s %10s\n", "case", "nodes", "ranks", "/baseline", "wall ms", "cpu ms", "alloc MiB")
	for _, size := range []struct{ nodes, ranks int }{{1000, 1638}, {10_000, 16_384}, {100_000, 163_840}} {
		for _, kind := range []string{"tree", "pairs"} {
			network, err := cluster.NewNetwork(generate(size.nodes, kind == "tree"))
			if err != nil {
				return err
			}
			for _, pattern := range patterns {
				name := fmt.Sprintf("%s-%s-%d", kind, pattern, size.ranks)
				if !s.only.MatchString(name) {
					continue
				}
				matrix, err := traffic.FromPattern(pattern, size.ranks)
				if err != nil {
					return err
				}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				cpu, start := cpuTime(), time.Now()
				result, err := s.place(placement.NewFabric(network), placement.Request{Traffic: matrix})
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				wall := time.Since(start)
				runtime.ReadMemStats(&after)
				fmt.Printf("%-28s %8d %8d %9.4f %8.0f %8.0f %10d\n", name, size.nodes, size.ranks, s.of(result.Cost)/s.of(result.Baseline),
					milliseconds(wall), milliseconds(cpuTime()-cpu), (after.TotalAlloc-before.TotalAlloc)/mebibyte)
			}
		}
	}
	return nil
}

// generate makes a shuffled cluster of racks and pods, with 1 to 16 free CPUs a
// node: a tree in which a few links are degraded, or pairs given by positions.
func generate(nodes int, asTree bool) cluster.Cluster {
	const rackNodes, podRacks, mostCPUs, degradedOneIn = 20, 25, 16, 30
	rng := rand.New(rand.NewPCG(1, uint64(nodes)))
	uplink := func(to string, latency cluster.Microseconds, bandwidth cluster.Mbps) *cluster.Uplink {
		if rng.IntN(degradedOneIn) == 0 {
			latency, bandwidth = 3*latency, bandwidth/4
		}
		return &cluster.Uplink{To: to, Link: cluster.Link{Latency: latency, Bandwidth: bandwidth}}
	}
	near := func(centre []float64, spread float64) []float64 {
		return []float64{centre[0] + spread*rng.NormFloat64(), centre[1] + spread*rng.NormFloat64(), centre[2] + spread*rng.NormFloat64()}
	}
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "core"}}}
	var podCentre, rackCentre []float64
	for i := range nodes {
		pod, rack := fmt.Sprint("pod", i/rackNodes/podRacks), fmt.Sprint("rack", i/rackNodes)
		if i%(rackNodes*podRacks) == 0 {
			c.Switches, podCentre = append(c.Switches, cluster.Switch{Name: pod, Uplink: uplink("core", 4, 3_200_000)}), near([]float64{0, 0, 0}, 200)
		}
		if i%rackNodes == 0 {
			c.Switches, rackCentre = append(c.Switches, cluster.Switch{Name: rack, Uplink: uplink(pod, 2, 400_000)}), near(podCentre, 20)
		}
		node := cluster.Node{Name: fmt.Sprint("node", i), CPUs: 1 + rng.IntN(mostCPUs)}
		if asTree {
			node.Uplink = uplink(rack, 1, 100_000)
		} else {
			node.Position = &cluster.Position{Coordinates: near(rackCentre, 1), Height: 10}
		}
		c.Nodes = append(c.Nodes, node)
	}
	if !asTree {
		c.Switches = nil
	}
	rng.Shuffle(nodes, func(a, b int) { c.Nodes[a], c.Nodes[b] = c.Nodes[b], c.Nodes[a] })
	return c
}
