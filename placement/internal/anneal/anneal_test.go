package anneal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
	"github.com/huddle-sched/huddle/placement/traffic"
)

type fixture struct {
	job   *job.Job
	site  *topology.Site
	start []int32
}

// newFixture makes a random network, and a random job that fills two thirds of it in order.
func newFixture(t *rapid.T, asPairs bool, mostSlots int) fixture {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	link := func() cluster.Link {
		return cluster.Link{Latency: cluster.Microseconds(4 + rng.IntN(8)), Bandwidth: cluster.Mbps(1000 + rng.IntN(3000))}
	}
	var c cluster.Cluster
	nodes := rapid.IntRange(4, 20).Draw(t, "nodes")
	for i := 0; !asPairs && i < nodes/3; i++ {
		c.Switches = append(c.Switches, cluster.Switch{Name: fmt.Sprint("s", i)})
		if i > 0 {
			c.Switches[i].Uplink = &cluster.Uplink{To: c.Switches[rng.IntN(i)].Name, Link: link()}
		}
	}
	for i := range nodes {
		node := cluster.Node{Name: fmt.Sprint("n", i), CPUs: 1}
		for _, other := range c.Nodes {
			if asPairs {
				c.Links = append(c.Links, cluster.Pair{Ends: cluster.Ends{From: node.Name, To: other.Name}, Link: link()})
			}
		}
		if !asPairs {
			node.Uplink = &cluster.Uplink{To: c.Switches[rng.IntN(len(c.Switches))].Name, Link: link()}
		}
		c.Nodes = append(c.Nodes, node)
	}
	network, err := cluster.NewNetwork(c)
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := topology.New(network)
	var hosts []topology.Host
	var seats []int32
	for _, node := range plain.Order {
		hosts = append(hosts, topology.Host{Node: node, Slots: int32(1 + rng.IntN(mostSlots))})
		seats = append(seats, slices.Repeat([]int32{node}, int(hosts[len(hosts)-1].Slots))...)
	}
	matrix := &traffic.Matrix{Ranks: 1 + 2*len(seats)/3}
	for i := range 4 * matrix.Ranks {
		matrix.Flows = append(matrix.Flows, traffic.Flow{
			Src: int32(i % matrix.Ranks), Dst: rng.Int32N(int32(matrix.Ranks)), Bytes: rng.Int64N(1 << 20), Messages: rng.Int64N(200),
		})
	}
	matrix.Flows[0].Dst = int32(matrix.Ranks - 1)
	return fixture{job: job.New(matrix, true), site: plain.Site(hosts), start: seats[:matrix.Ranks]}
}

func TestIncrementalCostsEqualRecomputedOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, rapid.Bool().Draw(t, "pairs"), 6)
		rules := Rules{FixedShares: rapid.Bool().Draw(t, "fixed"), Contiguous: rapid.Bool().Draw(t, "contiguous")}
		a := NewArena(f.job.Sketch, f.site, f.start, rules, rapid.Bool().Draw(t, "by total"))
		if a.isTree && rapid.Bool().Draw(t, "without a table") {
			a.routes = nil
		}
		s := a.newSearch(Run{Start: f.start})
		temperature, meter := s.typicalStep(), cost.NewMeter(f.job, f.site.Topology)
		for range 20 {
			for range 50 {
				s.step(temperature)
			}
			nodes := a.nodes(s.host)
			kept, fresh := s.scorer.score(), a.newSearch(Run{Start: nodes}).scorer.score()
			if kept != fresh {
				t.Fatalf("kept %+v, recomputed %+v", kept, fresh)
			}
			// The integers must also be the true costs, in some unit.
			if exact := meter.Price(f.site.Topology, nodes); !a.byTotal && exact.Total > 0 {
				if got, want := float64(kept.time)/float64(kept.total), exact.Time/exact.Total; math.Abs(got/want-1) > 1e-4 {
					t.Fatalf("time over total is %v, want %v", got, want)
				}
			}
		}
	})
}

func TestAssignmentPricesSwapsExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, true, 1)
		a := NewArena(f.job.Sketch, f.site, f.start, Rules{}, true)
		q := a.newAssignment(f.start)
		total := func() int64 { return newTotalScorer(a, a.newLayout(a.nodes(q.host[:q.ranks]))).total }
		for range 30 {
			first := rapid.IntRange(0, min(q.ranks, q.size-1)-1).Draw(t, "first")
			second := rapid.IntRange(first+1, q.size-1).Draw(t, "second")
			want := total() + q.change(first, second)
			if q.swap(first, second); total() != want {
				t.Fatalf("the total is %d, but the swap promised %d", total(), want)
			}
		}
	})
}
