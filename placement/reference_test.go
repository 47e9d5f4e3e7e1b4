package placement_test

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// This file restates the costs and the rules in the plainest way, and shares no code with the engine.

func allFlows(matrix *traffic.Matrix) []traffic.Flow {
	flows := slices.Clone(matrix.Flows)
	for _, exchange := range matrix.Exchanges {
		for _, src := range exchange.Ranks {
			for _, dst := range exchange.Ranks {
				flows = append(flows, traffic.Flow{Src: src, Dst: dst, Bytes: exchange.Bytes, Messages: exchange.Messages})
			}
		}
	}
	return flows
}

func ancestry(network *cluster.Network, vertex int) []int {
	chain := make([]int, 0, cluster.MaxDepth)
	for ; vertex != cluster.NoParent; vertex = network.Parent(vertex) {
		chain = append(chain, vertex)
	}
	return chain
}

func fastestPair(network *cluster.Network, node int) (fastest cluster.Mbps) {
	for other := range network.Nodes() {
		if other != node {
			fastest = max(fastest, network.Path(node, other).Bandwidth, network.Path(other, node).Bandwidth)
		}
	}
	return fastest
}

func referenceCost(network *cluster.Network, flows []traffic.Flow, nodes []int) (cost placement.Cost) {
	// busy has a row for each vertex: its pairs, and then its link up and down.
	up, down := len(network.Nodes()), len(network.Nodes())+1
	busy, waits := make([]float64, network.Vertices()*(down+1)), make([]float64, len(nodes))
	link := func(vertex, column int) *float64 { return &busy[vertex*(down+1)+column] }
	for _, flow := range flows {
		from, to := nodes[flow.Src], nodes[flow.Dst]
		if from == to {
			continue
		}
		seconds := func(bandwidth cluster.Mbps) float64 { return float64(flow.Bytes) * 8 / float64(bandwidth) / 1e6 }
		path := network.Path(from, to)
		wait := float64(flow.Messages) * float64(path.Latency) / 1e6
		waits[flow.Src] += wait
		cost.Total += wait + seconds(path.Bandwidth)
		if !network.IsTree() {
			*link(from, to) += seconds(path.Bandwidth)
			*link(from, up) += seconds(fastestPair(network, from))
			*link(to, down) += seconds(fastestPair(network, to))
			continue
		}
		climb := func(own, other []int, direction int) {
			for i := 0; !slices.Contains(other, own[i]); i++ {
				*link(own[i], direction) += seconds(network.Uplink(own[i]).Bandwidth)
			}
		}
		climb(ancestry(network, from), ancestry(network, to), up)
		climb(ancestry(network, to), ancestry(network, from), down)
	}
	cost.Time = slices.Max(busy) + slices.Max(waits)
	return cost
}

// brokenRule names a rule that the placement breaks, if any.
func brokenRule(pool placement.Pool, request placement.Request, flows []traffic.Flow, nodes []int) string {
	network := pool.Fabric.Network()
	counts := make([]int, len(network.Nodes()))
	for rank, node := range nodes {
		if request.Contiguous && counts[node] > 0 && nodes[rank-1] != node {
			return "contiguous"
		}
		counts[node]++
	}
	var arch string
	var short int
	for number, count := range counts {
		if count == 0 {
			continue
		}
		node, state := network.Nodes()[number], placement.NodeState{}
		if pool.Nodes != nil {
			state = pool.Nodes[number]
		}
		if arch == "" {
			arch = node.Arch
		}
		if count < request.RanksPerNode {
			short++
		}
		switch {
		case state.Unavailable != "":
			return "state"
		case count*max(request.PerRank.CPUs, 1) > node.CPUs-state.Taken.CPUs:
			return "cpus"
		case cluster.Bytes(count)*request.PerRank.Memory > node.Memory-state.Taken.Memory:
			return "memory"
		case count*request.PerRank.GPUs > node.GPUs-state.Taken.GPUs:
			return "gpus"
		case node.Arch != "" && node.Arch != arch:
			return "arch"
		case request.RanksPerNode > 0 && (count > request.RanksPerNode || short > 1):
			return "ranks per node"
		case slices.Contains(request.Exclude, node.Name):
			return "exclude"
		case request.OneSwitch == placement.Require && network.Parent(number) != network.Parent(nodes[0]):
			return "one switch"
		}
	}
	for _, pair := range network.Unreachable() {
		for _, flow := range flows {
			ends := [2]int{nodes[flow.Src], nodes[flow.Dst]}
			if flow.Bytes+flow.Messages > 0 && (ends == pair || ends == [2]int{pair[1], pair[0]}) {
				return "unreachable"
			}
		}
	}
	return ""
}

func objective(request placement.Request, cost placement.Cost) float64 {
	if request.Objective == placement.Total {
		return cost.Total
	}
	return cost.Time
}

// bruteForce returns the least cost on the objective, or +Inf if no placement keeps the rules.
func bruteForce(pool placement.Pool, request placement.Request) float64 {
	network, flows := pool.Fabric.Network(), allFlows(request.Traffic)
	least, counts := math.Inf(1), make([]int, len(network.Nodes()))
	var extend func(nodes []int)
	extend = func(nodes []int) {
		if len(nodes) == request.Traffic.Ranks {
			if brokenRule(pool, request, flows, nodes) == "" {
				least = min(least, objective(request, referenceCost(network, flows, nodes)))
			}
			return
		}
		for number, node := range network.Nodes() {
			if counts[number]++; counts[number] <= node.CPUs {
				extend(append(nodes, number))
			}
			counts[number]--
		}
	}
	extend(make([]int, 0, request.Traffic.Ranks))
	return least
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

func atMost(a, b float64) bool { return a <= b || near(a, b) }
