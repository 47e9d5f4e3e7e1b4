package latency_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/cluster/infer/latency/planted"
)

const perNode = 32

func requireExactRacks(t *testing.T, network planted.Network, model *latency.Model) {
	t.Helper()
	if exact, racks := network.ExactRacks(model); exact != racks {
		t.Fatalf("%d of %d racks are exact in a model of shape %v", exact, racks, model.Shape)
	}
}

func countSwitches(fanouts []int) int {
	switches, level := 0, 1
	for _, fanout := range fanouts {
		switches, level = switches+level, level*fanout
	}
	return switches
}

func TestLargeTreesSettleOnFewPairs(t *testing.T) {
	// A switch with many children costs each node about half as many pairs.
	mostPercent := map[string]float64{"16 x 4 x 16": 2.5, "32 x 32": 4.5}
	for _, variant := range planted.Variants() {
		t.Run(variant.Name, func(t *testing.T) {
			t.Parallel()
			network := variant.Plant(11)
			found := network.Discover(nil, perNode, 11)
			requireExactRacks(t, network, found.Model)
			if got, want := len(found.Model.Parent)-network.Nodes, countSwitches(variant.Fanouts); got != want {
				t.Errorf("%d switches, want %d", got, want)
			}
			if percent := 200 * float64(len(found.Samples)) / float64(network.Nodes*(network.Nodes-1)); percent > max(2, mostPercent[variant.Name]) {
				t.Errorf("measured %.2f %% of the pairs", percent)
			}
			if most := max(12, 2+slices.Max(variant.Fanouts[:len(variant.Fanouts)-1])/2); len(found.Waves) > most {
				t.Errorf("%d waves, want at most %d", len(found.Waves), most)
			}
		})
	}
}

func TestSmallTreesAndZones(t *testing.T) {
	zones := planted.Tree{
		Fanouts: []int{3, 4, 6}, Links: []float64{280, 20, 12}, Uneven: 0.5,
		LinkSpread: 0.05, Noise: 0.15, Outliers: 0.03,
	}
	twoZones := zones
	twoZones.Fanouts = []int{2, 3, 4}
	twoSites := planted.Tree{Fanouts: []int{2, 3}, Links: []float64{2000, 50}, Noise: 0.05}
	for _, tree := range []planted.Tree{planted.Usual(2, 5), planted.Usual(4, 8), planted.Usual(3, 3, 8), zones, twoZones, twoSites} {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(tree.Fanouts, seed), func(t *testing.T) {
				network := tree.Plant(seed)
				model := network.Discover(nil, perNode, seed).Model
				requireExactRacks(t, network, model)
				if got, want := len(model.Parent)-network.Nodes, countSwitches(tree.Fanouts); got != want {
					t.Errorf("%d switches, want %d", got, want)
				}
			})
		}
	}
}

func TestNoiseIsFlat(t *testing.T) {
	// A pair has its own random numbers, and the load of its two hosts.
	type pair struct {
		*rand.Rand
		sameBridge   bool
		busyA, busyB float64
	}
	stall := func(p pair) float64 {
		if p.Float64() < 0.03 {
			return 500 + 2000*p.Float64()
		}
		return 0
	}
	bridged := func(p pair, latency float64) float64 {
		if p.sameBridge {
			return latency
		}
		return 1.5 * latency
	}
	for name, draw := range map[string]func(pair) float64{
		"scheduling noise": func(p pair) float64 { return 10 + 40*p.Float64() + stall(p) },
		"bridges and busy hosts": func(p pair) float64 {
			return bridged(p, 10+23*p.Float64()) + 100*(p.busyA+p.busyB) + stall(p)
		},
		"quiet bridges":       func(p pair) float64 { return bridged(p, 12+2*p.Float64()) + stall(p) },
		"the busier one sets": func(p pair) float64 { return 10 + 10*p.Float64() + 1000*max(p.busyA, p.busyB)*(0.5+p.Float64()) },
		"asleep or awake":     func(p pair) float64 { return (10 + 35*float64(p.IntN(2))) * (1 + 0.1*p.Float64()) },
		"timer jitter":        func(p pair) float64 { return 1000 * (1 + p.Float64()) },
		"slow timer jitter":   func(p pair) float64 { return 10_000 * (1 + p.Float64()) },
		"all equal":           func(pair) float64 { return 250 },
		"all zero":            func(pair) float64 { return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, nodes := range []int{2, 3, 4, 5, 6, 8, 12, 16, 32, 41, 100, 500} {
				for seed := range uint64(1 + 40/nodes) {
					busy := func(node int) float64 { return max(0, planted.PairRandom(seed, node, node).Float64()-0.85) / 0.15 }
					network := planted.Network{Nodes: nodes, Latency: func(a, b int) cluster.Microseconds {
						return cluster.Microseconds(draw(pair{planted.PairRandom(seed, a, b), a%4 == b%4, busy(a), busy(b)}))
					}}
					found := network.Discover(nil, perNode, seed)
					if found.Model.Shape != latency.Flat || nodes > 40 && len(found.Samples) > 16*nodes {
						t.Errorf("%d nodes, seed %d: %v after %d pairs", nodes, seed, found.Model.Shape, len(found.Samples))
					}
				}
			}
		})
	}
}

func TestAFewRemoteNodesAreARack(t *testing.T) {
	network := planted.Usual(300).Plant(1)
	local := network.Latency
	for node := range 5 {
		network.Racks[node] = 1
	}
	network.Latency = func(a, b int) cluster.Microseconds {
		if network.Racks[a] != network.Racks[b] {
			return 100 * local(a, b)
		}
		return local(a, b)
	}
	requireExactRacks(t, network, network.Discover(nil, perNode, 1).Model)
}

func TestAJoiningNodeIsPlacedByItsOwnPairs(t *testing.T) {
	for name, network := range map[string]planted.Network{
		"flat": planted.Usual(200).Plant(2), "tree": planted.Usual(4, 4, 16).Plant(2), "pairs": planted.Globe(80, 80, 2),
	} {
		t.Run(name, func(t *testing.T) {
			const budget = 16
			before := network
			before.Nodes--
			settled := before.Discover(nil, budget, 2).Samples
			found := network.Discover(settled, budget, 2)
			if added := len(found.Samples) - len(settled); added > 2*budget || len(found.Waves) > 5 {
				t.Errorf("took %d pairs in %d waves", added, len(found.Waves))
			}
			if median, _ := network.Errors(found.Model, found.Samples, func(_, b int) bool { return b == before.Nodes }); median > 10 {
				t.Errorf("the new node's median error is %.1f %%", median)
			}
			if network.Racks != nil {
				requireExactRacks(t, network, found.Model)
			}
		})
	}
}

func TestUnreachableNodesAreGivenUp(t *testing.T) {
	network := planted.Usual(4, 4, 16).Plant(3)
	working := network.Latency
	network.Latency = func(a, b int) cluster.Microseconds {
		if min(a, b) < 3 || planted.PairRandom(99, a, b).Float64() < 0.02 {
			return cluster.Microseconds(math.NaN())
		}
		return working(a, b)
	}
	found := network.Discover(nil, perNode, 3)
	if len(found.Failed) > 120 || len(found.Waves) > 14 {
		t.Errorf("%d failures in %d waves", len(found.Failed), len(found.Waves))
	}
	for node := range 3 {
		network.Racks[node] = -1
		if above := found.Model.Parent[node]; found.Model.Parent[above] != cluster.NoParent {
			t.Errorf("node %d has no sample, but is not at the root", node)
		}
	}
	if exact, _ := network.ExactRacks(found.Model); exact != 16 {
		t.Errorf("%d of 16 racks are exact", exact)
	}
}

func TestOnlyARealMoveChangesTheTree(t *testing.T) {
	network := planted.Usual(3, 20).Plant(4)
	found := network.Discover(nil, perNode, 4)
	random := rand.New(rand.NewPCG(4, 4))
	for range 20 {
		wobbled := slices.Clone(found.Samples)
		for i := range wobbled {
			wobbled[i].Latency *= cluster.Microseconds(0.9 + 0.2*random.Float64())
		}
		// A stalled probe spoils a few samples of node 2.
		for i, s := range wobbled {
			if (s.A == 2 || s.B == 2) && random.IntN(4) == 0 {
				wobbled[i].Latency += 1e6
			}
		}
		if model := network.Discover(wobbled, perNode, 4).Model; !slices.Equal(model.Parent, found.Model.Parent) {
			t.Fatalf("noise changed the tree from %v to %v", found.Model.Parent, model.Parent)
		}
	}

	// The last node takes a place beside a node of another rack.
	mover, original := network.Nodes-1, network.Latency
	twin := slices.IndexFunc(network.Racks, func(rack int) bool { return rack != network.Racks[mover] })
	network.Racks[mover] = network.Racks[twin]
	network.Latency = func(a, b int) cluster.Microseconds {
		if max(a, b) != mover {
			return original(a, b)
		}
		return max(original(min(a, b), twin), 10)
	}
	moved := network.Discover(network.Measure(slices.Concat(found.Waves...)), perNode, 4).Model
	requireExactRacks(t, network, moved)
	if !slices.Equal(moved.Parent[:mover], found.Model.Parent[:mover]) {
		t.Errorf("other nodes moved too: from %v to %v", found.Model.Parent, moved.Parent)
	}
}

func TestGeographyGivesPairs(t *testing.T) {
	for _, c := range []struct{ nodes, sites int }{{200, 100}, {70, 70}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			network := planted.Globe(c.nodes, c.sites, 5)
			samples := network.Measure(network.RandomPairs(12, 5))
			model := latency.Fit(network.Nodes, samples)
			found := network.Discover(nil, 12, 5)
			if model.Shape != latency.Pairs || found.Model.Shape != latency.Pairs {
				t.Fatalf("%v from random pairs and %v from chosen ones", model.Shape, found.Model.Shape)
			}
			median, high := network.Errors(model, samples, nil)
			_, chosenHigh := network.Errors(found.Model, found.Samples, nil)
			if median > 6 || high > 20 || chosenHigh > 15 {
				t.Errorf("errors of %.1f / %.1f %% from random pairs, and %.1f %% from chosen ones", median, high, chosenHigh)
			}
			var far int
			for _, s := range samples {
				if math.Abs(float64(model.Positions[s.A].LatencyTo(&model.Positions[s.B])/s.Latency)-1) > 0.2 {
					far++
				}
			}
			if far > len(samples)/10 {
				t.Errorf("the positions miss %d of %d samples by over 20 %%", far, len(samples))
			}
			if len(found.Samples) > 12*c.nodes*21/20 || len(found.Waves) > 12 {
				t.Errorf("%d pairs in %d waves", len(found.Samples), len(found.Waves))
			}
		})
	}
}

func TestDistantSitesKeepTheirRacks(t *testing.T) {
	const racksPerSite = 3
	for _, sites := range []int{4, 6} {
		for seed := range uint64(3) {
			network, globe := planted.Usual(sites, racksPerSite, 12).Plant(seed), planted.Globe(sites, sites, seed)
			local, first := network.Latency, slices.Min(network.Racks)
			network.Latency = func(a, b int) cluster.Microseconds {
				if from, to := (network.Racks[a]-first)/racksPerSite, (network.Racks[b]-first)/racksPerSite; from != to {
					return globe.Latency(from, to) + local(a, b)
				}
				return local(a, b)
			}
			requireExactRacks(t, network, network.Discover(nil, perNode, seed).Model)
		}
	}
}
