package placement_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// budgets are the default work, and the construction alone.
var budgets = []*placement.Budget{nil, {}}

func TestTighterFitLeavesRoomForTheNextJob(t *testing.T) {
	for _, budget := range budgets {
		pool := idle(t, sized(8, 4, 4))
		first := place(t, pool, placement.Request{Traffic: pattern(t, "none", 2), PerRank: placement.Resources{CPUs: 4}, Budget: budget})
		for _, node := range first.Nodes {
			pool.Nodes[node].Taken.CPUs += 4
		}
		second := place(t, pool, placement.Request{Traffic: pattern(t, "none", 1), PerRank: placement.Resources{CPUs: 8}, Budget: budget})
		if !slices.Equal(nodesUsed(first), []int{1, 2}) || second.Nodes[0] != 0 || !first.NoGain || first.Bottleneck != nil {
			t.Errorf("got %+v, then %+v", first, second)
		}
	}
}

func TestEqualAnswersKeepAFreeRackWhole(t *testing.T) {
	pool := idle(t, racks(3, 4, 2))
	pool.Nodes[1].Taken.CPUs = 2
	for _, node := range place(t, pool, placement.Request{Traffic: pattern(t, "ring", 6)}).Nodes {
		if node%3 != 1 {
			t.Fatalf("node %d is in a rack that was all free", node)
		}
	}
}

func TestRingCrossesEachRackOnceHoweverItIsNumbered(t *testing.T) {
	pool, ring := idle(t, racks(3, 4, 1)), pattern(t, "ring", 12)
	for _, budget := range budgets {
		var times []float64
		for _, matrix := range []*traffic.Matrix{ring, renumbered(ring)} {
			answer := place(t, pool, placement.Request{Traffic: matrix, Budget: budget})
			if crossed := crossings(pool, matrix, answer); crossed != 3 {
				t.Errorf("%d edges cross racks, want 3", crossed)
			}
			times = append(times, answer.Cost.Time)
		}
		if !near(times[0], times[1]) {
			t.Errorf("the times differ: %v", times)
		}
	}
}

func TestTalkingRanksAvoidUnreachablePairs(t *testing.T) {
	// Twelve nodes are past the exact search. The last can reach the first only.
	for _, nodes := range []int{6, 12} {
		c := racks(1, nodes, 1)
		for _, node := range c.Nodes[1 : nodes-1] {
			c.Unreachable = append(c.Unreachable, cluster.Ends{From: node.Name, To: c.Nodes[nodes-1].Name})
		}
		pool, chain := idle(t, c), pattern(t, "ring", nodes)
		chain.Flows = chain.Flows[1:]
		for _, budget := range budgets {
			place(t, pool, placement.Request{Traffic: pattern(t, "alltoall", nodes-1), Budget: budget})
			place(t, pool, placement.Request{Traffic: chain, Budget: budget})
			refusal := refuse(t, pool, placement.Request{Traffic: pattern(t, "ring", nodes), Budget: budget})
			if want := []placement.Shortfall{{Need: "unreachable", Nodes: 1}}; !slices.Equal(refusal.Shortfalls, want) || refusal.Never {
				t.Errorf("got %+v", *refusal)
			}
		}
	}
}

func TestNoiseDoesNotScrambleAPlainOrder(t *testing.T) {
	for seed := range uint64(3) {
		for _, job := range []struct {
			spec  string
			racks int
		}{{"ring", 2}, {"ring", 4}, {"halo2d", 4}} {
			pool := idle(t, measured(racks(job.racks, 4, 1), seed))
			nodes := place(t, pool, placement.Request{Traffic: pattern(t, job.spec, 4*job.racks), Seed: seed}).Nodes
			for rank, node := range nodes {
				if node%job.racks != nodes[rank/4*4]%job.racks {
					t.Fatalf("%s on %d racks: %v is not in aligned blocks", job.spec, job.racks, nodes)
				}
			}
		}
	}
}

func TestGridsAreTiledExactly(t *testing.T) {
	for _, grid := range []struct {
		spec               string
		nodes, cpus, edges int
	}{
		{"halo2d:12x12,open", 16, 9, 2 * 3 * 12},
		{"halo2d:9x9,open", 9, 9, 2 * 2 * 9},
		{"halo3d:6x6x6,open", 27, 8, 3 * 2 * 36},
	} {
		pool, matrix := idle(t, racks(grid.nodes, 1, grid.cpus)), pattern(t, grid.spec, grid.nodes*grid.cpus)
		answer := place(t, pool, placement.Request{Traffic: matrix, Objective: placement.Total, Budget: &placement.Budget{}})
		if crossed := crossings(pool, matrix, answer); crossed != 2*grid.edges {
			t.Errorf("%s: %d flows leave their node, want %d", grid.spec, crossed, 2*grid.edges)
		}
	}
}

func TestDegradedLinksAreAvoided(t *testing.T) {
	c := racks(3, 6, 2)
	c.Switches[1].Uplink.Bandwidth, c.Nodes[1].Uplink.Bandwidth = 10, 10
	for _, objective := range []placement.Objective{placement.Time, placement.Total} {
		for _, budget := range budgets {
			used := nodesUsed(place(t, idle(t, c), placement.Request{Traffic: pattern(t, "halo2d", 20), Objective: objective, Budget: budget}))
			if slices.ContainsFunc(used, func(node int) bool { return node%3 == 0 || node == 1 }) {
				t.Errorf("%s: %v includes a node behind a slow link", objective, used)
			}
		}
	}
}

func TestContiguousRanksOnUnevenNodes(t *testing.T) {
	// The ranks talk in fours, which only the nodes of 4 and 8 hold without waste.
	matrix := &traffic.Matrix{Ranks: 16}
	for first := int32(0); first < 16; first += 4 {
		matrix.Exchanges = append(matrix.Exchanges, traffic.Exchange{Ranks: []int32{first, first + 1, first + 2, first + 3}, Bytes: 1000, Messages: 1})
	}
	answer := place(t, idle(t, sized(3, 5, 1, 7, 2, 3, 9, 3, 3)), placement.Request{Traffic: matrix, Contiguous: true})
	if answer.Cost.Total != 0 || answer.Baseline.Total == 0 {
		t.Errorf("got %+v", answer)
	}
}

func TestLargeExchangeIsSpreadAndNeverSquared(t *testing.T) {
	const ranks = 16_384
	c := racks(1, 10_000, 4)
	pool, request := idle(t, c), placement.Request{Traffic: pattern(t, "alltoall", ranks)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	answer, err := placement.Place(context.Background(), pool, request)
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > ranks*ranks/2 {
		t.Errorf("allocated %d bytes", allocated)
	}
	if want := float64(2*(ranks-2)*request.Traffic.Exchanges[0].Bytes) * 8 / 400e6; !near(answer.Bottleneck.Seconds, want) {
		t.Errorf("the bottleneck is %+v, want %v s for two ranks a node", answer.Bottleneck, want)
	}
}

func TestLargeExchangeOnPairsIsEstimatedClosely(t *testing.T) {
	var c cluster.Cluster
	for i := range 600 {
		at := []float64{float64(i % 3 * 300), float64(i % 20 * 5)}
		c.Nodes = append(c.Nodes, cluster.Node{Name: fmt.Sprint("n", i), CPUs: 1, Position: &cluster.Position{Coordinates: at, Height: 10}})
	}
	pool, matrix := idle(t, c), pattern(t, "alltoall:size=1KiB", 600)
	answer, err := placement.Place(context.Background(), pool, placement.Request{Traffic: matrix})
	if err != nil {
		t.Fatal(err)
	}
	var want float64
	for _, flow := range allFlows(matrix) {
		if flow.Src != flow.Dst {
			path := pool.Fabric.Network().Path(answer.Nodes[flow.Src], answer.Nodes[flow.Dst])
			want += (float64(flow.Messages)*float64(path.Latency) + float64(flow.Bytes)*8/float64(path.Bandwidth)) / 1e6
		}
	}
	if ratio := answer.Cost.Total / want; ratio < 0.97 || ratio > 1.03 {
		t.Errorf("the total is %v, want about %v", answer.Cost.Total, want)
	}
}

func TestDefaultWorkIgnoresTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	pool := idle(t, measured(racks(4, 5, 3), 1))
	for _, objective := range []placement.Objective{placement.Time, placement.Total} {
		request := placement.Request{Traffic: renumbered(pattern(t, "halo2d", 30)), Objective: objective, Seed: 5}
		runtime.GOMAXPROCS(1)
		alone := place(t, pool, request)
		runtime.GOMAXPROCS(5)
		if shared := place(t, pool, request); !slices.Equal(alone.Nodes, shared.Nodes) {
			t.Errorf("%s: %v on one core, %v on five", objective, alone.Nodes, shared.Nodes)
		}
	}
}

func TestSearchEndsWithItsBudgetOrItsContext(t *testing.T) {
	pool, request := idle(t, measured(racks(4, 8, 4), 1)), placement.Request{Traffic: pattern(t, "halo3d", 96), Budget: ticking(400)}
	place(t, pool, request)
	if now := request.Budget.Elapsed(); now < request.Budget.Limit*9/10 || now > 2*request.Budget.Limit {
		t.Errorf("the clock reads %v after a budget of %v", now, request.Budget.Limit)
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	request.Budget = &placement.Budget{Limit: time.Hour, Elapsed: func() time.Duration { cancel(); return 0 }}
	if _, err := placement.Place(ctx, pool, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReasons(t *testing.T) {
	c := racks(2, 1, 1)
	c.Switches[2].Uplink.Bandwidth, c.Switches[2].Uplink.Stale = 50, true
	matrix := &traffic.Matrix{Ranks: 2, Flows: []traffic.Flow{{Src: 0, Dst: 1, Bytes: 12_500_000}}}
	answer := place(t, idle(t, c), placement.Request{Traffic: matrix})
	if b := answer.Bottleneck; b.Link != "rack1" || b.Direction != "down" || !near(b.Seconds, 2) {
		t.Errorf("the bottleneck is %+v", b)
	}
	if !answer.Stale || answer.Assumed || !answer.NoGain || !near(answer.LowerBound.Time, 2) {
		t.Errorf("got %+v", answer)
	}
	want := []placement.LinkLoad{{Link: "n0", Up: 0.125}, {Link: "n1", Down: 0.125}, {Link: "rack0", Up: 0.5}, {Link: "rack1", Down: 1}}
	if !slices.EqualFunc(answer.Loads, want, func(a, b placement.LinkLoad) bool {
		return a.Link == b.Link && near(a.Up, b.Up) && near(a.Down, b.Down)
	}) {
		t.Errorf("the loads are %+v", answer.Loads)
	}

	nodes := []cluster.Node{{Name: "a", CPUs: 1}, {Name: "b", CPUs: 1}}
	if unknown := place(t, idle(t, cluster.Cluster{Nodes: nodes}), placement.Request{Traffic: matrix}); !unknown.Assumed {
		t.Errorf("an unknown network gives %+v", unknown)
	}
	links := []cluster.Pair{{Ends: cluster.Ends{From: "a", To: "b"}, Link: cluster.Link{Bandwidth: 100, Stale: true}}}
	if pair := place(t, idle(t, cluster.Cluster{Nodes: nodes, Links: links}), placement.Request{Traffic: matrix}); pair.Bottleneck.Link != "a→b" || !pair.Stale {
		t.Errorf("a pair gives %+v, with %+v", pair, pair.Bottleneck)
	}
}
