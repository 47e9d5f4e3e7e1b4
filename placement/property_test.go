package placement_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

func oneIn(t *rapid.T, odds int, label string) bool {
	return rapid.IntRange(1, odds).Draw(t, label) == odds
}

func drawLink(t *rapid.T) cluster.Link {
	return cluster.Link{
		Latency:   rapid.SampledFrom([]cluster.Microseconds{1, 1.07, 2, 0, 30, 900}).Draw(t, "latency"),
		Bandwidth: rapid.SampledFrom([]cluster.Mbps{1000, 1013, 100, 25_000, 1, 3e6}).Draw(t, "bandwidth"),
	}
}

// drawPool makes an uneven tree or a network of pairs, partly in use.
func drawPool(t *rapid.T, nodes, mostCPUs int) placement.Pool {
	var c cluster.Cluster
	asPairs, mixed := nodes > 1 && oneIn(t, 3, "pairs"), oneIn(t, 5, "mixed")
	if !asPairs {
		c.Switches = []cluster.Switch{{Name: "s0"}}
		for i := range rapid.IntRange(0, 2+nodes/4).Draw(t, "switches") {
			above := c.Switches[rapid.IntRange(0, i).Draw(t, "above")].Name
			c.Switches = append(c.Switches, cluster.Switch{Name: fmt.Sprint("s", i+1), Uplink: &cluster.Uplink{To: above, Link: drawLink(t)}})
		}
	}
	states := make([]placement.NodeState, nodes)
	for i := range nodes {
		node := cluster.Node{Name: fmt.Sprint("n", i), CPUs: rapid.IntRange(1, mostCPUs).Draw(t, "cpus"), Memory: 8 * cluster.GiB, GPUs: 4}
		if mixed {
			node.Arch = rapid.SampledFrom([]string{"amd64", "arm64", ""}).Draw(t, "arch")
			states[i].Taken = placement.Resources{CPUs: i % 2, Memory: cluster.Bytes(i%3) * 3 * cluster.GiB, GPUs: i % 5}
			states[i].Unavailable = rapid.SampledFrom([]string{"", "", "", "", "", "down"}).Draw(t, "state")
		}
		if !asPairs {
			node.Uplink = &cluster.Uplink{To: rapid.SampledFrom(c.Switches).Draw(t, "switch").Name, Link: drawLink(t)}
		}
		for _, other := range c.Nodes {
			if asPairs {
				c.Links = append(c.Links, cluster.Pair{Ends: cluster.Ends{From: node.Name, To: other.Name}, Link: drawLink(t)})
			}
		}
		c.Nodes = append(c.Nodes, node)
	}
	for i := 1; i < nodes && oneIn(t, 3, "oddity"); i++ {
		ends := cluster.Ends{From: c.Nodes[rapid.IntRange(0, i-1).Draw(t, "end")].Name, To: c.Nodes[i].Name}
		if asPairs && i%2 == 1 {
			c.Links = append(c.Links, cluster.Pair{Ends: ends, Link: drawLink(t)})
		} else {
			c.Unreachable = append(c.Unreachable, ends)
		}
	}
	return placement.Pool{Fabric: newFabric(t, c), Nodes: states}
}

func drawRequest(t *rapid.T, pool placement.Pool, ranks int) placement.Request {
	matrix := &traffic.Matrix{Ranks: ranks}
	rank := rapid.Int32Range(0, int32(ranks-1))
	volume := rapid.SampledFrom([]int64{1000, 1 << 20, 3 << 20, 0, 1, 7, 1 << 30, traffic.MaxVolume})
	for range rapid.IntRange(0, 4*ranks).Draw(t, "flows") {
		matrix.Flows = append(matrix.Flows, traffic.Flow{
			Src: rank.Draw(t, "src"), Dst: rank.Draw(t, "dst"), Bytes: volume.Draw(t, "bytes"), Messages: volume.Draw(t, "messages") >> 7,
		})
	}
	if oneIn(t, 3, "exchange") {
		exchange := traffic.Exchange{Bytes: volume.Draw(t, "bytes"), Messages: 3}
		for member := rank.Draw(t, "first") / 8; int(member) < ranks; member++ {
			exchange.Ranks = append(exchange.Ranks, member)
		}
		matrix.Exchanges = append(matrix.Exchanges, exchange)
	}
	request := placement.Request{
		Traffic:    matrix,
		Contiguous: oneIn(t, 4, "contiguous"),
		Objective:  rapid.SampledFrom([]placement.Objective{placement.Time, placement.Total}).Draw(t, "objective"),
		Seed:       rapid.Uint64().Draw(t, "seed"),
	}
	if oneIn(t, 4, "per node") {
		request.RanksPerNode = rapid.IntRange(1, 2+ranks/8).Draw(t, "ranks per node")
	}
	if oneIn(t, 6, "needs") {
		request.PerRank, request.Exclude = placement.Resources{CPUs: 1 + ranks%2, Memory: cluster.GiB, GPUs: ranks % 3}, []string{"n0"}
	}
	if pool.Fabric.Network().IsTree() && oneIn(t, 8, "one switch") {
		request.OneSwitch = placement.Require
	}
	return request
}

// ticking is a budget whose clock moves on each time it is read.
func ticking(reads int) *placement.Budget {
	var now atomic.Int64
	return &placement.Budget{Limit: time.Duration(reads) * time.Millisecond, Elapsed: func() time.Duration {
		return time.Duration(now.Add(1)) * time.Millisecond
	}}
}

// checkAnswer holds a placement against the rules and the reference costs.
func checkAnswer(t failer, pool placement.Pool, request placement.Request, answer *placement.Placement) {
	t.Helper()
	flows := allFlows(request.Traffic)
	if len(answer.Nodes) != request.Traffic.Ranks {
		t.Fatalf("%d nodes for %d ranks", len(answer.Nodes), request.Traffic.Ranks)
	}
	if rule := brokenRule(pool, request, flows, answer.Nodes); rule != "" {
		t.Fatalf("%v breaks the rule on %s", answer.Nodes, rule)
	}
	if want := referenceCost(pool.Fabric.Network(), flows, answer.Nodes); !near(answer.Cost.Time, want.Time) || !near(answer.Cost.Total, want.Total) {
		t.Fatalf("cost is %+v, want %+v", answer.Cost, want)
	}
	cost, baseline := objective(request, answer.Cost), objective(request, answer.Baseline)
	if !atMost(cost, baseline) || !answer.NoGain && cost >= baseline || answer.NoGain && !near(cost, baseline) {
		t.Fatalf("cost is %v and the baseline %v, with NoGain %v", cost, baseline, answer.NoGain)
	}
	for _, load := range answer.Loads {
		if !(min(load.Up, load.Down) >= 0 && max(load.Up, load.Down) <= 1) {
			t.Fatalf("load out of range: %+v", load)
		}
	}
}

func TestRulesAlwaysHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(1, 40).Draw(t, "nodes")
		pool := drawPool(t, nodes, rapid.SampledFrom([]int{4, 1, 16, 32}).Draw(t, "most cpus"))
		var cpus int
		for i, node := range pool.Fabric.Network().Nodes() {
			cpus += node.CPUs
			if oneIn(t, 12, "foreign") {
				pool.Nodes[i].ForeignCPUs, pool.Held = 2.5, append(pool.Held, placement.LinkLoad{Link: node.Name, Up: 0.7})
			}
		}
		request := drawRequest(t, pool, max(1, min(200, cpus*rapid.SampledFrom([]int{5, 8, 2, 10, 1}).Draw(t, "tenths")/10)))
		request.Budget = ticking(rapid.SampledFrom([]int{1000, 0}).Draw(t, "reads"))
		answer, err := placement.Place(context.Background(), pool, request)
		if refusal := new(placement.Refusal); errors.As(err, &refusal) {
			if refusal.Room >= refusal.Ranks || len(refusal.Shortfalls) == 0 {
				t.Fatalf("refused without cause: %+v", *refusal)
			}
			return
		} else if err != nil {
			t.Fatal(err)
		}
		checkAnswer(t, pool, request, answer)
	})
}

func checkOptimal(t *rapid.T, pool placement.Pool, request placement.Request) {
	optimum := bruteForce(pool, request)
	answer, err := placement.Place(context.Background(), pool, request)
	if refusal := new(placement.Refusal); errors.As(err, &refusal) && math.IsInf(optimum, 1) {
		return
	} else if err != nil {
		t.Fatalf("%v, but the optimum is %v", err, optimum)
	}
	checkAnswer(t, pool, request, answer)
	if cost := objective(request, answer.Cost); !near(cost, optimum) {
		t.Fatalf("%v costs %v, but the optimum is %v", answer.Nodes, cost, optimum)
	}
	request.Budget = &placement.Budget{}
	if quick, err := placement.Place(context.Background(), pool, request); err != nil || !atMost(objective(request, quick.LowerBound), optimum) {
		t.Fatalf("the construction gives %+v and %v, but the optimum is %v", quick, err, optimum)
	}
}

func TestTinyJobsAreOptimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The shapes keep brute force to some tens of thousands of placements.
		shape := rapid.SampledFrom([]struct{ ranks, nodes, mostCPUs int }{
			{4, 8, 3}, {5, 5, 3}, {6, 4, 4}, {8, 3, 6}, {3, 2, 4}, {1, 3, 2}, {7, 5, 2}, {2, 1, 3}, {8, 8, 1},
		}).Draw(t, "shape")
		pool := drawPool(t, shape.nodes, shape.mostCPUs)
		checkOptimal(t, pool, drawRequest(t, pool, shape.ranks))
	})
}
