package latency_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/cluster/infer/latency/planted"
)

// drawSamples spoils a planted network with anything that a probe could send.
func drawSamples(t *rapid.T) (nodes int, samples []latency.Sample) {
	seed := rapid.Uint64().Draw(t, "seed")
	network := planted.Usual(rapid.SliceOfN(rapid.IntRange(1, 5), 1, 3).Draw(t, "fanouts")...).Plant(seed)
	if rapid.Bool().Draw(t, "globe") {
		network = planted.Globe(min(network.Nodes, 50), network.Nodes, seed)
	}
	samples = network.Measure(network.RandomPairs(rapid.IntRange(0, 8).Draw(t, "peers"), seed))
	nodes = max(0, network.Nodes+rapid.IntRange(-2, 2).Draw(t, "extra nodes"))
	odd := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1e-9, 1e9, -1, math.NaN(), math.Inf(1)}))
	end := rapid.IntRange(-1, nodes)
	for range rapid.IntRange(0, 30).Draw(t, "odd samples") {
		samples = append(samples, latency.Sample{A: end.Draw(t, "a"), B: end.Draw(t, "b"), Latency: cluster.Microseconds(odd.Draw(t, "latency"))})
	}
	return nodes, samples
}

func isLatency(value cluster.Microseconds) bool { return value >= 0 && !math.IsInf(float64(value), 0) }

func TestAnySamplesGiveAValidModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		nodes, samples := drawSamples(t)
		model := latency.Fit(nodes, samples)
		if !reflect.DeepEqual(model, latency.Fit(nodes, rapid.Permutation(samples).Draw(t, "order"))) {
			t.Fatal("the order of the samples changed the model")
		}
		for a := range nodes {
			for b := range a {
				if estimate := model.Estimate(a, b); !isLatency(estimate) || estimate != model.Estimate(b, a) {
					t.Fatalf("%d to %d is %v, and %v back", a, b, estimate, model.Estimate(b, a))
				}
			}
		}
		if model.Shape != latency.Pairs {
			checkTree(t, nodes, model)
			return
		}
		for node := range nodes {
			if p := &model.Positions[node]; !isLatency(p.Height) || !isLatency(p.LatencyTo(&model.Positions[0])) {
				t.Fatalf("node %d is at %v", node, p)
			}
		}
	})
}

func checkTree(t *rapid.T, nodes int, model *latency.Model) {
	roots, children := 0, make([]int, len(model.Parent))
	for vertex, above := range model.Parent {
		switch {
		case !isLatency(model.Uplink[vertex]):
			t.Fatalf("vertex %d has an uplink of %v", vertex, model.Uplink[vertex])
		case above == cluster.NoParent:
			roots++
		case above < nodes:
			t.Fatalf("vertex %d hangs off node %d", vertex, above)
		default:
			children[above]++
		}
	}
	if roots != 1 || slices.Min(children[nodes:]) < min(nodes, 2) || (model.Shape == latency.Flat) != (len(model.Parent) == nodes+1) {
		t.Fatalf("a %v model of %d nodes has the parents %v", model.Shape, nodes, model.Parent)
	}
}

func TestAWaveHasOnlyNewPairsAndIsSpread(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		nodes, samples := drawSamples(t)
		model, budget := latency.Fit(nodes, samples), rapid.IntRange(0, 200).Draw(t, "budget")
		failed := latency.Choose(model, nil, budget, 1)
		known := map[[2]int]bool{}
		for _, pair := range failed {
			known[pair] = true
		}
		for _, s := range samples {
			if s.Latency >= 0 && s.Latency <= 1e9 {
				known[[2]int{min(s.A, s.B), max(s.A, s.B)}] = true
			}
		}
		load := make([]int, nodes)
		for _, pair := range latency.Choose(model, failed, budget, 1) {
			load[pair[0]]++
			load[pair[1]]++
			if known[pair] || pair[0] >= pair[1] || max(load[pair[0]], load[pair[1]]) > 64 {
				t.Fatalf("asked for %v with loads %v", pair, load)
			}
			known[pair] = true
		}
	})
}

func TestASmallClusterIsMeasuredInOneWave(t *testing.T) {
	if waves := planted.Usual(5, 8).Plant(1).Discover(nil, 4, 1).Waves; len(waves) != 1 || len(waves[0]) != 40*39/2 {
		t.Errorf("got the waves %v", waves)
	}
}

func TestEstimateFollowsADetourBetweenZones(t *testing.T) {
	network := planted.Usual(6, 12).Plant(6)
	direct, first := network.Latency, slices.Min(network.Racks)
	isDetour := func(a, b int) bool { return network.Racks[a]+network.Racks[b] == 2*first+1 }
	network.Latency = func(a, b int) cluster.Microseconds {
		if isDetour(a, b) {
			return 1.5 * direct(a, b)
		}
		return direct(a, b)
	}
	samples := network.Measure(network.RandomPairs(12, 6))
	model := latency.Fit(network.Nodes, samples)
	if median, _ := network.Errors(model, samples, isDetour); model.Shape != latency.Tree || median > 6 {
		t.Errorf("a %v model is %.1f %% out on the detour", model.Shape, median)
	}
}

func TestAllPairsOfALargeCluster(t *testing.T) {
	t.Parallel()
	for _, tree := range []planted.Tree{planted.Usual(300), planted.Usual(5, 20, 3), planted.Usual(3, 100)} {
		network := tree.Plant(7)
		requireExactRacks(t, network, latency.Fit(network.Nodes, network.Measure(network.RandomPairs(network.Nodes, 7))))
	}
}

func TestComplete(t *testing.T) {
	gap := math.NaN()
	// The hosts' own round trips are 1, 2, 3 and 4 ms.
	full, model, err := latency.Complete([][]float64{
		{gap, 2.9, 4, gap},
		{3.1, 9, 5, 6},
		{gap, 5, 0, 7},
		{gap, 6, 7, 0},
	})
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(full[0][3]-5) > 0.05 || model.Estimate(0, 1) != 1500 {
		t.Errorf("the gap is %v ms, and the first pair %v one way", full[0][3], model.Estimate(0, 1))
	}
	want := [][]float64{{0, 2.9, 4, full[0][3]}, {3.1, 0, 5, 6}, {4, 5, 0, 7}, {full[0][3], 6, 7, 0}}
	if !reflect.DeepEqual(full, want) {
		t.Errorf("got %v, want %v", full, want)
	}

	for cause, matrix := range map[string][][]float64{
		"row 2 has 1 cells":         {{0, 1}, {1}},
		"row 1, column 2: -1 is":    {{0, -1}, {1, 0}},
		"row 2, column 1: +Inf is":  {{0, 1}, {math.Inf(1), 0}},
		"no pair has a round trip:": {{0, gap}, {gap, 0}},
	} {
		if _, _, err := latency.Complete(matrix); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want %q", err, cause)
		}
	}
}
