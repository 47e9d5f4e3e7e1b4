package infer_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
)

var seeds = flag.Uint64("seeds", 10, "how many planted networks each test tries")

func forSeeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

func racks(count, size int) []int { return slices.Repeat([]int{size}, count) }

func (f *fabric) pod(name string, rate cluster.Mbps, racks ...string) {
	f.parent[name], f.rate[name] = "top", rate
	for _, rack := range racks {
		f.parent[rack] = name
	}
}

func TestFindsPlantedTreesFromBandwidthAlone(t *testing.T) {
	for name, c := range map[string]struct {
		sizes  []int
		uplink cluster.Mbps
		adjust func(*fabric)
	}{
		"2 racks of 2":             {sizes: racks(2, 2), uplink: 100},
		"2 racks of 4":             {sizes: racks(2, 4), uplink: 100},
		"4 racks of 4":             {sizes: racks(4, 4), uplink: 100},
		"8 racks of 2":             {sizes: racks(8, 2), uplink: 100},
		"4 racks of 8":             {sizes: racks(4, 8), uplink: 100},
		"uneven racks":             {sizes: []int{2, 3, 5, 9, 13}, uplink: 100},
		"mildly thin uplinks":      {sizes: racks(4, 4), uplink: 300},
		"2 uplinks as fast":        {sizes: racks(2, 4), uplink: 400},
		"4 uplinks as fast":        {sizes: racks(4, 4), uplink: 400},
		"large racks, as fast":     {sizes: racks(4, 8), uplink: 400},
		"uplinks twice as fast":    {sizes: racks(4, 8), uplink: 800},
		"flat":                     {sizes: []int{16}, uplink: 100},
		"flat, on one processor":   {sizes: []int{12}, uplink: 100, adjust: func(f *fabric) { f.processor = 900 }},
		"flat, with a slow host":   {sizes: []int{8}, uplink: 100, adjust: func(f *fabric) { f.rate["n3"] = 100 }},
		"flat, with a slow half":   {sizes: []int{8}, uplink: 100, adjust: func(f *fabric) { f.rate["n0"], f.rate["n1"], f.rate["n2"], f.rate["n3"] = 100, 100, 100, 100 }},
		"a cap on each flow":       {sizes: racks(4, 8), uplink: 100, adjust: func(f *fabric) { f.flowCap = 50 }},
		"a cap equal to an uplink": {sizes: racks(4, 4), uplink: 100, adjust: func(f *fabric) { f.flowCap = 100 }},
		"a slow host in a rack":    {sizes: racks(4, 4), uplink: 100, adjust: func(f *fabric) { f.rate["n5"] = 100 }},
		"a very slow host":         {sizes: racks(2, 4), uplink: 100, adjust: func(f *fabric) { f.rate["n5"] = 50 }},
		"a slow uplink":            {sizes: racks(4, 4), uplink: 100, adjust: func(f *fabric) { f.rate["R1"] = 25 }},
		"a rack of slower hosts": {sizes: racks(4, 4), uplink: 100, adjust: func(f *fabric) {
			for _, host := range f.in("R2") {
				f.rate[host] = 200
			}
		}},
		"pods": {sizes: racks(4, 4), uplink: 100, adjust: func(f *fabric) {
			f.pod("P0", 25, "R0", "R1")
			f.pod("P1", 25, "R2", "R3")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, func(t *testing.T, seed uint64) {
				f := plant(seed, c.sizes, c.uplink)
				if c.adjust != nil {
					c.adjust(f)
				}
				f.expectRates(t, f.expectShape(t, f.discover(t, infer.NewMap())))
				t.Logf("%d rounds", f.rounds)
			})
		})
	}
}

func TestLatencyStepsShowUplinksThatNoTestCanFill(t *testing.T) {
	f := plant(1, racks(8, 16), 10_000)
	f.pod("P0", 800, "R0", "R1", "R2", "R3")
	f.pod("P1", 800, "R4", "R5", "R6", "R7")
	for name := range f.rate {
		f.delay[name] = map[byte]cluster.Microseconds{'n': 5, 'R': 20, 'P': 75}[name[0]]
	}
	network := f.expectShape(t, f.discover(t, infer.NewMap()))
	f.expectRates(t, network)
	rack := network.Parent(0)
	if got := network.Uplink(rack); got.Origin != cluster.LowerBound || math.Abs(float64(got.Latency)-21) > 3 {
		t.Errorf("a rack's uplink is %+v, want a lower bound at about 21 µs", got)
	}
	if got := network.Uplink(network.Parent(rack)).Origin; got != cluster.Measured {
		t.Errorf("a pod's uplink is %s, want measured", got)
	}
}

func TestKeepsBothRatesUnderAFlowCap(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	f.flowCap = 50
	if link := f.network(t, f.discover(t, infer.NewMap())).Uplink(0); math.Abs(float64(link.SingleFlow)-50) > 3 || link.Bandwidth < 380 {
		t.Errorf("got %v for one flow and %v for all, want 50 and 400", link.SingleFlow, link.Bandwidth)
	}
}

func TestANewcomerIsFittedInCheaply(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, racks(4, 6), 100)
		m := f.discover(t, infer.NewMap())
		before, whole := parents(f.network(t, m)), f.rounds
		f.add("late", "R2")
		network := f.expectShape(t, f.discover(t, m))
		f.expectRates(t, network)
		after := parents(network)
		if delete(after, "late"); !maps.Equal(before, after) {
			t.Errorf("others moved, or switches were renamed: %s", cmp.Diff(before, after))
		}
		if extra := f.rounds - whole; extra > whole/2 {
			t.Errorf("one newcomer took %d rounds, and the whole cluster %d", extra, whole)
		}
	})
}

func TestNodesMayJoinOneByOne(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, racks(4, 4), 100)
		m, all := infer.NewMap(), f.hosts
		for joined := range all {
			f.hosts = all[:joined+1]
			m = f.discover(t, m)
		}
		f.expectRates(t, f.expectShape(t, m))
	})
}

func TestASmallNewRackIsFound(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, []int{8, 8, 8, 0}, 100)
		m := f.discover(t, infer.NewMap())
		for i := range 3 {
			f.add(fmt.Sprint("late", i), "R3")
		}
		f.expectRates(t, f.expectShape(t, f.discover(t, m)))
	})
}

func TestRediscoveryKeepsNamesAndAbsentNodes(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	m := f.discover(t, infer.NewMap())
	options := f.options()
	away := append(f.in("R0"), f.in("R1")[0])
	options.Afresh, options.Nodes = true, slices.DeleteFunc(slices.Clone(f.hosts), func(host string) bool { return slices.Contains(away, host) })
	again, _, err := m.Discover(t.Context(), options)
	if diff := cmp.Diff(parents(f.network(t, m)), parents(f.network(t, again))); err != nil || diff != "" {
		t.Errorf("%v, and the tree changed: %s", err, diff)
	}
}

func TestBrokenPairsAreUnreachableAndTheRestIsFound(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	f.add("lonely", "R0")
	f.broken = func(a, b string) bool { return a == "lonely" && b != "n1" }
	m := f.discover(t, infer.NewMap())
	network := f.network(t, m)
	if got := network.Cluster().Unreachable; len(got) != 7 || slices.Contains(got, cluster.Ends{From: "lonely", To: "n1"}) {
		t.Errorf("unreachable: %v", got)
	}
	if link := network.Uplink(8); link.Origin != cluster.Assumed || link.Bandwidth > 110 {
		t.Errorf("the untested node's link is %+v, want as slow as the slowest", link)
	}
	f.broken = nil
	m, _ = f.watch(t, m, 1)
	if got := f.expectShape(t, m).Unreachable(); len(got) != 0 {
		t.Errorf("still unreachable after the repair: %v", got)
	}
}

func TestSeveralRegionsGiveEstimatedPairs(t *testing.T) {
	f := plant(1, []int{60}, 100)
	spot := map[string][2]float64{}
	for _, host := range f.hosts {
		spot[host] = [2]float64{f.random.Float64() * 5e4, f.random.Float64() * 5e4}
	}
	f.distance = func(a, b string) cluster.Microseconds {
		return cluster.Microseconds(500 + math.Hypot(spot[a][0]-spot[b][0], spot[a][1]-spot[b][1]))
	}
	m, _ := f.watch(t, f.discover(t, infer.NewMap()), 1)
	network := f.network(t, m)
	if listed := len(network.Cluster().Links); network.IsTree() || listed >= 60*59/2 {
		t.Fatalf("tree: %v, with %d pairs listed; want a model and some pairs", network.IsTree(), listed)
	}
	var misses []float64
	for a := range f.hosts {
		for b := range a {
			path := network.Path(a, b)
			if misses = append(misses, math.Abs(float64(path.Latency/f.distance(f.hosts[a], f.hosts[b]))-1)); path.Bandwidth > 420 {
				t.Errorf("%s to %s is thought to run at %v", f.hosts[a], f.hosts[b], path.Bandwidth)
			}
		}
	}
	if slices.Sort(misses); misses[len(misses)*9/10] > 0.15 {
		t.Errorf("a tenth of the latencies are off by over %.0f %%", 100*misses[len(misses)*9/10])
	}
}

func TestLatencyOnlySendsNothingAndAFullPassMakesUpForIt(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	options := f.options()
	options.LatencyOnly = true
	m, _, err := infer.NewMap().Discover(t.Context(), options)
	if origin := f.network(t, m).Uplink(0).Origin; err != nil || f.rounds != 0 || origin != cluster.Assumed {
		t.Fatalf("%v, %d rounds, and a link that is %s", err, f.rounds, origin)
	}
	m, _ = f.watch(t, m, 1)
	f.expectShape(t, m)
}

func TestAnEmptyBudgetKeepsWhatWasKnown(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.broke = true
	options := f.options()
	options.Afresh = true
	m, _, _ = m.Discover(t.Context(), options)
	m, changes := f.watch(t, m, 100)
	network := f.expectShape(t, m)
	if link := network.Uplink(0); len(changes) > 0 || !link.Stale || link.Bandwidth < 380 {
		t.Errorf("changes %v and link %+v, want none and the old figure marked stale", changes, link)
	}
}

func TestACancelledPassLeavesTheMapAlone(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := infer.NewMap()
	if _, _, err := m.Discover(ctx, f.options()); !errors.Is(err, context.Canceled) || f.rounds > 0 || m.Knows("n0") {
		t.Errorf("%v after %d rounds", err, f.rounds)
	}
}

func TestARecordRestoresTheMap(t *testing.T) {
	f := plant(1, racks(3, 3), 100)
	m := f.discover(t, infer.NewMap())
	restored, err := infer.Restore(m.Record())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(f.network(t, m).Cluster(), f.network(t, restored).Cluster()); diff != "" {
		t.Error(diff)
	}
}

func TestANodeMayHaveASwitchsName(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.add("rack-1", "R0")
	f.add("spine", "R1")
	f.expectShape(t, f.discover(t, m))
}

func TestEveryRackOfALargeLeafAndSpineIsFound(t *testing.T) {
	f := plant(1, racks(64, 16), 100)
	for name := range f.rate {
		f.delay[name] = map[byte]cluster.Microseconds{'n': 5, 'R': 20}[name[0]]
	}
	options := f.options()
	options.LatencyOnly = true
	m, _, _ := infer.NewMap().Discover(t.Context(), options)
	f.expectShape(t, m)
}
