package transfer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
)

// byteASecond makes sizes and times the same numbers.
var byteASecond = transfer.Network{PortRate: 8e-6}

var gigabit = transfer.Network{PortRate: 1000}

func flow(src, dst int, bytes int64) transfer.Flow {
	return transfer.Flow{Src: plantest.Node(src), Dst: plantest.Node(dst), Bytes: bytes}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

func schedule(t rapid.TB, network transfer.Network, flows []transfer.Flow, algorithm transfer.Algorithm, guard time.Duration) transfer.Plan {
	t.Helper()
	plan, err := transfer.Schedule(network, flows, algorithm, guard)
	if err == nil {
		err = plantest.Check(network, [][]transfer.Flow{flows}, guard, plan)
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func drawFlows(t *rapid.T, nodes int) []transfer.Flow {
	most := rapid.SampledFrom([]int64{1, 8, 1e6, 1e12}).Draw(t, "most")
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) transfer.Flow {
		node := rapid.IntRange(0, nodes-1)
		return flow(node.Draw(t, "src"), node.Draw(t, "dst"), rapid.Int64Range(0, most).Draw(t, "bytes"))
	}), rapid.IntRange(0, 40).Draw(t, "least"), 80).Draw(t, "flows")
}

func drawGuard(t *rapid.T) time.Duration {
	return rapid.SampledFrom([]time.Duration{0, 0, 10, time.Millisecond, time.Second}).Draw(t, "guard")
}

func drawTree(t *rapid.T, nodes int) transfer.Network {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "s0"}}}
	uplink := func() *cluster.Uplink {
		return &cluster.Uplink{To: rapid.SampledFrom(c.Switches).Draw(t, "above").Name,
			Link: cluster.Link{Bandwidth: rapid.SampledFrom([]cluster.Mbps{100, 100, 95.6, 300, 400, 1e4}).Draw(t, "rate")}}
	}
	for i := range rapid.IntRange(0, 4).Draw(t, "switches") {
		c.Switches = append(c.Switches, cluster.Switch{Name: fmt.Sprint("s", i+1), Uplink: uplink()})
	}
	for i := range nodes {
		c.Nodes = append(c.Nodes, cluster.Node{Name: plantest.Node(i), Uplink: uplink()})
	}
	network := plantest.Known(c)
	network.PortRate = rapid.SampledFrom([]cluster.Mbps{0, 0, 200}).Draw(t, "cap")
	return network
}

func TestWorkedExample(t *testing.T) {
	flows := []transfer.Flow{flow(0, 0, 3), flow(0, 1, 5), flow(0, 2, 4), flow(1, 2, 8), flow(2, 1, 6)}
	for _, want := range []struct {
		algorithm           transfer.Algorithm
		makespan, guarantee float64
	}{
		{transfer.LDT, 15, 2},
		{transfer.PST, 17, 2 * (1 + 1./2 + 1./3 + 1./4 + 1./5)},
		{transfer.Split, 12, 0},
		{transfer.Auto, 12, 0},
	} {
		plan := schedule(t, byteASecond, flows, want.algorithm, 0)
		if !near(plan.LowerBound, 12) || !near(plan.Makespan, want.makespan) || !near(plan.Guarantee, want.guarantee) {
			t.Errorf("got %+v, want %+v", plan, want)
		}
	}
	if plan := schedule(t, byteASecond, flows, transfer.SDT, 0); !near(plan.Guarantee, 4*math.Log2(8./3)) {
		t.Errorf("SDT guarantees %g", plan.Guarantee)
	}
}

func TestSelectorTakesTheBestGuarantee(t *testing.T) {
	equal := plantest.NewSource(1, 0).AllToAll(30)
	for name, c := range map[string]struct {
		flows []transfer.Flow
		guard time.Duration
		want  transfer.Algorithm
	}{
		"no guard":                 {equal, 0, transfer.LDT},
		"a guard dwarfs one flow":  {[]transfer.Flow{flow(0, 1, 1), flow(0, 2, 1000)}, 10 * time.Second, transfer.PST},
		"equal flows, large guard": {equal, 5 * time.Second, transfer.SDT},
	} {
		if got := schedule(t, byteASecond, c.flows, transfer.Guaranteed, c.guard).Algorithm; got != c.want {
			t.Errorf("%s: chose %s, want %s", name, got, c.want)
		}
	}
}

func TestRepeatsAddUpAndNothingTakesNoTime(t *testing.T) {
	plan := schedule(t, gigabit, []transfer.Flow{flow(0, 1, 1e8), flow(2, 3, 0), flow(0, 1, 25e6)}, transfer.Auto, time.Second)
	if diff := cmp.Diff([]transfer.Piece{{Src: "n0", Dst: "n1", Bytes: 125e6, End: 1}}, plan.Pieces); diff != "" {
		t.Error(diff)
	}
}

func TestEveryPlanHoldsAndAutoIsTheShortest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, network := rapid.IntRange(1, 12).Draw(t, "nodes"), gigabit
		if rapid.Bool().Draw(t, "tree") {
			network = drawTree(t, nodes)
		}
		flows, guard := drawFlows(t, nodes), drawGuard(t)
		auto := schedule(t, network, flows, transfer.Auto, guard)
		for _, algorithm := range transfer.Algorithms() {
			if plan := schedule(t, network, flows, algorithm, guard); plan.Makespan < auto.Makespan && !near(plan.Makespan, auto.Makespan) {
				t.Fatalf("%s takes %g, and auto %g", algorithm, plan.Makespan, auto.Makespan)
			}
		}
		if network == gigabit && guard == 0 && !near(auto.Makespan, auto.LowerBound) {
			t.Fatalf("auto takes %g, over the bound of %g", auto.Makespan, auto.LowerBound)
		}
	})
}

// plainLDT is the algorithm as published: at each release it scans all that has not started.
func plainLDT(flows []transfer.Flow, guard float64) (makespan float64) {
	flows = slices.Clone(flows)
	slices.SortStableFunc(flows, func(a, b transfer.Flow) int { return int(b.Bytes - a.Bytes) })
	free := map[string]float64{}
	for now := 0.0; len(flows) > 0; now++ {
		flows = slices.DeleteFunc(flows, func(f transfer.Flow) bool {
			if free["from "+f.Src] > now || free["to "+f.Dst] > now {
				return false
			}
			end := now + float64(f.Bytes)
			free["from "+f.Src], free["to "+f.Dst], makespan = end+guard, end+guard, max(makespan, end)
			return true
		})
	}
	return makespan
}

func TestLDTMatchesThePlainAlgorithm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flows := plantest.NewSource(rapid.Uint64().Draw(t, "seed"), 4).AllToAll(rapid.IntRange(2, 9).Draw(t, "nodes"))
		guard := rapid.IntRange(0, 2).Draw(t, "guard")
		plan := schedule(t, transfer.Network{PortRate: 8}, flows, transfer.LDT, time.Duration(guard)*time.Microsecond)
		if want := plainLDT(flows, float64(guard)) / 1e6; !near(plan.Makespan, want) {
			t.Fatalf("got %g, want %g", plan.Makespan, want)
		}
	})
}

func TestSDTNeedsNoMoreBatchesThanTheDegree(t *testing.T) {
	if plan := schedule(t, byteASecond, plantest.NewSource(1, 0).AllToAll(23), transfer.SDT, 0); !near(plan.Makespan, 22) {
		t.Errorf("22 equal flows a port took %g", plan.Makespan)
	}
}

func TestLargePlansStayNearTheBoundInFewPieces(t *testing.T) {
	source := plantest.NewSource(1, 1e6)
	for name, c := range map[string]struct {
		flows         []transfer.Flow
		piecesPerFlow float64
	}{
		"all to all":       {source.AllToAll(100), 1.3},
		"skewed":           {source.Skewed(2000, 10000), 1.3},
		"balanced, sparse": {source.Balanced(source.Regular(2000, 8)), 5},
	} {
		plan := schedule(t, gigabit, c.flows, transfer.Auto, 0)
		if plan.Makespan > 1.01*plan.LowerBound || float64(len(plan.Pieces)) > c.piecesPerFlow*float64(len(c.flows)) {
			t.Errorf("%s: %g times the bound, in %d pieces for %d flows", name, plan.Makespan/plan.LowerBound, len(plan.Pieces), len(c.flows))
		}
	}
}

func TestUplinksCarryWhatTheyCan(t *testing.T) {
	across := []transfer.Flow{flow(0, 4, 125e5), flow(1, 5, 125e5), flow(2, 6, 125e5), flow(3, 7, 125e5)}
	for uplink, want := range map[cluster.Mbps]float64{50: 8, 100: 4, 200: 2, 299: 2, 400: 1} {
		if plan := schedule(t, plantest.Racks(2, 4, 100, uplink), across, transfer.Auto, 0); !near(plan.Makespan, want) {
			t.Errorf("behind %v it takes %g s, want %g", uplink, plan.Makespan, want)
		}
	}
}

func TestPairsAndRefusals(t *testing.T) {
	link := func(from, to string, rate cluster.Mbps) cluster.Pair {
		return cluster.Pair{Ends: cluster.Ends{From: from, To: to}, Link: cluster.Link{Latency: 1, Bandwidth: rate}}
	}
	network := plantest.Known(cluster.Cluster{
		Nodes: []cluster.Node{{Name: "n0"}, {Name: "n1"}, {Name: "n2"}, {Name: "n3"}},
		Links: []cluster.Pair{link("n0", "n1", 8), link("n0", "n2", 80)}, Unreachable: []cluster.Ends{{From: "n0", To: "n3"}}})
	plan := schedule(t, network, []transfer.Flow{flow(1, 0, 1e6), flow(2, 0, 1e7)}, transfer.Auto, 0)
	if !near(plan.Makespan, 2) || !near(plan.LowerBound, 1.1) {
		t.Errorf("got %+v", plan)
	}
	for want, refused := range map[string]transfer.Flow{
		"n3 cannot reach n0": flow(3, 0, 1), `no node "n9"`: flow(0, 9, 0), "negative": flow(0, 1, -1), "past 1.0 EiB": flow(0, 1, math.MaxInt64),
	} {
		_, err := transfer.Schedule(network, []transfer.Flow{flow(0, 1, 1), refused}, transfer.Auto, 0)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "transfer 2: ") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCheckerFindsFaults(t *testing.T) {
	network, flows := plantest.Racks(2, 2, 8, 8), []transfer.Flow{flow(0, 2, 1e6), flow(1, 3, 1e6), flow(0, 1, 1e6)}
	for want, spoil := range map[string]func(*transfer.Plan){
		"overfull":     func(p *transfer.Plan) { p.Pieces[1].Start, p.Pieces[1].End = 0, 1 },
		"off by":       func(p *transfer.Plan) { p.Pieces[0].Bytes-- },
		"does not run": func(p *transfer.Plan) { p.Pieces[0].End /= 2 },
		"lower bound":  func(p *transfer.Plan) { p.LowerBound /= 2 },
	} {
		plan := schedule(t, network, flows, transfer.LDT, 0)
		spoil(&plan)
		if err := plantest.Check(network, [][]transfer.Flow{flows}, 0, plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
