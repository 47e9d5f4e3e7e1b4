package traffic_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/placement/traffic"
)

func build(t rapid.TB, spec string, ranks int) *traffic.Matrix {
	t.Helper()
	m, err := traffic.FromPattern(spec, ranks)
	if err == nil {
		err = m.Check()
	}
	if err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	return m
}

func recorded(t *testing.T, name string) *traffic.Matrix {
	t.Helper()
	m, err := traffic.ReadFile("testdata/recorded/" + name + ".prof.gz")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func total(sums map[pair]int64) (bytes float64) {
	for _, sum := range sums {
		bytes += float64(sum)
	}
	return bytes
}

func TestPatternsEqualWhatOpenMPISends(t *testing.T) {
	// Open MPI cuts a vector into whole elements, and the program has two barriers.
	const slackBytes = 200
	for name, spec := range map[string]string{
		"ring-8":                "ring:",
		"halo2d-8":              "halo2d:",
		"halo2d-16":             "halo2d:",
		"alltoall-8":            "alltoall:",
		"allreduce-12":          "allreduce:algorithm=halving-doubling,",
		"allreduce-16":          "allreduce:algorithm=halving-doubling,",
		"recursive-doubling-12": "allreduce:algorithm=recursive-doubling,",
		"ring-allreduce-12":     "allreduce:algorithm=ring,",
	} {
		run := recorded(t, name)
		excess := bytesByPair(build(t, spec+"steps=10", run.Ranks))
		for ends, bytes := range bytesByPair(run) {
			excess[ends] -= bytes
		}
		for ends, bytes := range excess {
			if max(bytes, -bytes) > slackBytes {
				t.Errorf("%s: the pattern has %d bytes too many for %v", name, bytes, ends)
			}
		}
	}
}

func TestHalo3DDescribesLAMMPSOnItsGrid(t *testing.T) {
	run, pattern := bytesByPair(recorded(t, "lammps-melt-16")), bytesByPair(build(t, "halo3d:2x2x4", 0))
	shared := 0.0
	for ends, bytes := range run {
		shared += min(float64(bytes)/total(run), float64(pattern[ends])/total(pattern))
	}
	if shared < 0.85 {
		t.Errorf("the pattern has only %.2f of the bytes on the right pairs", shared)
	}
}

func TestSmallPatternsInFull(t *testing.T) {
	for _, test := range []struct {
		spec  string
		ranks int
		want  string
	}{
		{"none", 2, "2:"},
		{"ring", 1, "1:"},
		{"allreduce", 1, "1:"},
		{"halo3d", 1, "1:"},
		{" Ring: size = 1KiB, steps=1e1 ", 3, "3: 0>1=10240 1>2=10240 2>0=10240"},
		{"alltoall:size=1e3", 2, "2: 0>1=1000 1>0=1000"},
		{"halo2d:1x3,size=5", 0, "3: 0>1=5 0>2=5 1>0=5 1>2=5 2>0=5 2>1=5"},
		{"halo2d:1x3,size=5,open", 3, "3: 0>1=5 1>0=5 1>2=5 2>1=5"},
		{"allreduce:size=8", 4, "4: 0>1=10 0>2=2 1>0=4 1>2=6 1>3=2 2>0=2 2>3=10 3>0=6 3>1=2 3>2=4"},
	} {
		if got := summary(traffic.FromPattern(test.spec, test.ranks)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.spec, got, test.want)
		}
	}
}

// sentBy returns the bytes that a rank sends to each other rank.
func sentBy(m *traffic.Matrix, rank int32) map[int32]int64 {
	sent := map[int32]int64{}
	for ends, bytes := range bytesByPair(m) {
		if ends[0] == rank && bytes > 0 {
			sent[ends[1]] = bytes
		}
	}
	return sent
}

func TestWhatOneRankSends(t *testing.T) {
	const quiet = ",tp_size=0,cp_size=0,pp_size=0"
	for _, test := range []struct {
		spec        string
		ranks, rank int32
		want        map[int32]int64
	}{
		{"halo3d:8x4x2,open,size=80", 0, 0, map[int32]int64{8: 80, 2: 40, 1: 20}},
		{"halo3d:8x4x2,open,size=80,faces=equal", 0, 0, map[int32]int64{8: 80, 2: 80, 1: 80}},
		{"halo2d:8x4,open,size=80,faces=scaled", 0, 0, map[int32]int64{4: 80, 1: 40}},
		// The example in Megatron's own documentation: the groups of rank 6 are {6,7}, {4,6} and {2,6,10,14}.
		{"training:tp=2,pp=4,tp_size=1,dp_size=2,pp_size=3", 16, 6, map[int32]int64{7: 1, 4: 2, 2: 3, 10: 3}},
		{"training:tp=2,pp=2,dp=2,order=tp-cp-ep-pp-dp,tp_size=1,dp_size=2,pp_size=3", 0, 0, map[int32]int64{1: 1, 4: 2, 2: 3}},
		// Gradients go round cp × dp, here {0,2,4,6}.
		{"training:tp=2,cp=2,dp=2,tp_size=0,cp_size=5,dp_size=4", 0, 2, map[int32]int64{0: 5, 4: 6}},
		{"training:tp=2,dp=8,ep=4,ep_size=8,dp_size=0" + quiet, 0, 1, map[int32]int64{3: 2, 5: 2, 7: 2}},
		{"training:tp=2,dp=8,ep=4,etp=1,ep_size=8,dp_size=0" + quiet, 0, 1, map[int32]int64{0: 2, 2: 2, 3: 2}},
		{"training:dp=4,ep=2,ep_size=0,dp_size=4" + quiet, 0, 0, map[int32]int64{1: 6, 2: 4}},
	} {
		if got := sentBy(build(t, test.spec, int(test.ranks)), test.rank); !maps.Equal(got, test.want) {
			t.Errorf("%s: rank %d sends %v, want %v", test.spec, test.rank, got, test.want)
		}
	}
}

func TestDefaultGridsAreThoseOfOpenMPI(t *testing.T) {
	for _, grid := range []string{
		"halo2d:7x1", "halo2d:4x2", "halo2d:12x6", "halo2d:18x10", "halo3d:4x2x2", "halo3d:3x2x2", "halo3d:12x6x6", "halo3d:12x10x6",
	} {
		explicit := build(t, grid, 0)
		if !slices.Equal(build(t, grid[:len("halo2d")], explicit.Ranks).Flows, explicit.Flows) {
			t.Errorf("%s is not the default for %d ranks", grid, explicit.Ranks)
		}
	}
}

func TestEveryPatternHasAnyRankCountSend(t *testing.T) {
	specs := []string{"ring", "halo2d", "halo3d:open", "alltoall", "training", "allreduce", "allreduce:algorithm=recursive-doubling"}
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.IntRange(2, 100).Draw(t, "ranks")
		senders, receivers := map[int32]bool{}, map[int32]bool{}
		for ends := range bytesByPair(build(t, rapid.SampledFrom(specs).Draw(t, "spec"), ranks)) {
			senders[ends[0]], receivers[ends[1]] = true, true
		}
		if len(senders) != ranks || len(receivers) != ranks {
			t.Fatalf("%d ranks send and %d receive", len(senders), len(receivers))
		}
	})
}

func TestAlltoallIsLinearInRanks(t *testing.T) {
	if m := build(t, "alltoall", traffic.MaxRanks); len(m.Flows) != 0 || len(m.Exchanges) != 1 {
		t.Errorf("got %d flows and %d exchanges", len(m.Flows), len(m.Exchanges))
	}
}

func TestEveryExampleBuilds(t *testing.T) {
	for _, pattern := range traffic.Patterns() {
		if _, err := traffic.FromPattern(pattern.Example, 0); err != nil {
			build(t, pattern.Example, 8)
		}
	}
}

func TestPatternRefusals(t *testing.T) {
	for _, test := range []struct {
		spec  string
		ranks int
		want  string
	}{
		{"mesh", 4, `"mesh" is none of ring, halo2d`},
		{"ring", 0, "give the number of ranks"},
		{"ring", -1, "ranks: must be from 1"},
		{"ring:sise=4", 4, `"sise" is none of its parts: steps, size`},
		{"ring:size=1,size=2", 4, `"size" is given twice`},
		{"ring:size=1,5MiB", 4, `"5mib" is none of its parts`},
		{"ring:size=big", 4, `size: "big" is not a size`},
		{"ring:size=-1", 4, "negative"},
		{"ring:steps=0", 4, "steps: must be from 1"},
		{"ring:size=1TiB,steps=1e9", 4, "size × steps is above the limit"},
		{"halo2d:4x4", 8, "the grid is 16 ranks, not 8"},
		{"halo2d:4x4,open=no", 0, "open takes no value"},
		{"halo3d:4x4", 0, "should have 3 axes"},
		{"halo3d:4x0x4", 0, "grid: must be from 1"},
		{"halo3d:1048576x1048576x1048576", 0, "more than the limit"},
		{"allreduce:algorithm=tree", 4, `"tree" is none of mixed, ring`},
		{"allreduce", traffic.MaxRanks, "at most 20000000 flows"},
		{"training:tp=8", 0, "give the number of ranks"},
		{"training:tp=8,pp=4", 48, "48 ranks are not a multiple of tp × cp × pp"},
		{"training:tp=2,ep=2,dp=2", 8, "ep adds no ranks"},
		{"training:dp=4,ep=3", 0, "not a multiple of etp × ep × pp"},
	} {
		_, err := traffic.FromPattern(test.spec, test.ranks)
		expectError(t, test.spec, err, test.want)
	}
}

func FuzzFromPattern(f *testing.F) {
	for _, pattern := range traffic.Patterns() {
		f.Add(pattern.Example, uint16(16))
		f.Add(pattern.Example, uint16(0))
	}
	f.Fuzz(func(t *testing.T, spec string, ranks uint16) {
		m, err := traffic.FromPattern(spec, int(ranks))
		if err == nil && (m.Check() != nil || (ranks != 0 && m.Ranks != int(ranks))) {
			t.Errorf("got %d ranks, %v", m.Ranks, m.Check())
		}
	})
}

func BenchmarkFromPattern(b *testing.B) {
	for _, spec := range []string{"ring", "halo3d", "allreduce", "alltoall", "training:tp=8,pp=4"} {
		for _, ranks := range []int{64, 16384} {
			b.Run(fmt.Sprint(spec, "/", ranks), func(b *testing.B) {
				for b.Loop() {
					build(b, spec, ranks)
				}
			})
		}
	}
}
