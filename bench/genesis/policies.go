//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

// loadStep is the least difference in load that counts. Below it is the probes' own noise, and listed order decides.
const loadStep = 0.25

// policy chooses the host of each rank. It may reorder nodes.
type policy struct {
	name   string
	choose func(s *lab.Server, nodes []client.Node, j job) ([]string, error)
}

var policies = []policy{
	{"Load only", func(_ *lab.Server, nodes []client.Node, _ job) ([]string, error) { return leastLoaded(nodes, 0) }},
	{"Load and memory", func(_ *lab.Server, nodes []client.Node, _ job) ([]string, error) {
		return leastLoaded(nodes, memoryPerRank)
	}},
	{"Load, memory and communication (Huddle)", func(s *lab.Server, _ []client.Node, j job) ([]string, error) {
		return s.Place("--ranks", fmt.Sprint(ranks), "--pattern", fmt.Sprintf("ring:size=%d", j.bytes), "--memory-per-rank", memoryPerRank.String())
	}},
}

// leastLoaded chooses among the nodes that have this much memory unused.
func leastLoaded(nodes []client.Node, unused cluster.Bytes) (hosts []string, err error) {
	nodes = slices.DeleteFunc(nodes, func(node client.Node) bool {
		return node.State != client.Alive || node.Usage == nil || node.Memory-node.Usage.UsedMemory < unused
	})
	if len(nodes) < ranks {
		return nil, fmt.Errorf("only %d live nodes have %v unused", len(nodes), unused)
	}
	slices.SortStableFunc(nodes, func(a, b client.Node) int {
		return cmp.Compare(math.Floor(a.Usage.BusyCPUs/loadStep), math.Floor(b.Usage.BusyCPUs/loadStep))
	})
	for _, node := range nodes[:ranks] {
		hosts = append(hosts, node.Name)
	}
	return hosts, nil
}
