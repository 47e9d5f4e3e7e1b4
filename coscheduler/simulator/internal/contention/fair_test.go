package contention_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/contention"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

const nodes, racks = 6, 3

type flow struct {
	from, to         int
	start, left, end float64
}

// links numbers each vertex's link up 2v, and down 2v+1. Node n is in rack n mod racks.
func (f *flow) links() []int {
	if f.from%racks == f.to%racks {
		return []int{2 * f.from, 2*f.to + 1}
	}
	return []int{2 * f.from, 2*f.to + 1, 2 * (nodes + f.from%racks), 2*(nodes+f.to%racks) + 1}
}

// waterFill raises all rates together, and stops those whose link is full.
func waterFill(active []*flow, bandwidths []cluster.Mbps) map[*flow]float64 {
	rates, used := map[*flow]float64{}, map[int]float64{}
	spare := func(link int) float64 { return contention.BytesPerNanosecond(bandwidths[link/2]) - used[link] }
	for rising := slices.Clone(active); len(rising) > 0; {
		crossing, rise := map[int]float64{}, math.Inf(1)
		for _, f := range rising {
			for _, link := range f.links() {
				crossing[link]++
				rise = min(rise, spare(link)/crossing[link])
			}
		}
		for link, count := range crossing {
			used[link] += rise * count
		}
		rising = slices.DeleteFunc(rising, func(f *flow) bool {
			rates[f] += rise
			return slices.ContainsFunc(f.links(), func(link int) bool { return spare(link) < 1e-12 })
		})
	}
	return rates
}

// drain is the fluid model, solved from nothing at every change.
func drain(flows []*flow, bandwidths []cluster.Mbps) {
	for now := 0.0; !math.IsInf(now, 1); {
		var active []*flow
		next := math.Inf(1)
		for _, f := range flows {
			if f.start > now {
				next = min(next, f.start)
			} else if f.end == 0 {
				active = append(active, f)
			}
		}
		rates := waterFill(active, bandwidths)
		for f, rate := range rates {
			next = min(next, now+f.left/rate)
		}
		for f, rate := range rates {
			if f.left -= rate * (next - now); f.left < 1e-6 {
				f.end = next
			}
		}
		now = next
	}
}

func TestFairSharingMatchesAPlainFluidModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bandwidths := rapid.SliceOfN(rapid.SampledFrom([]cluster.Mbps{100, 400, 1000}), nodes+racks, nodes+racks).Draw(t, "bandwidths")
		var c cluster.Cluster
		for vertex, bandwidth := range bandwidths {
			uplink := &cluster.Uplink{To: fmt.Sprint("v", nodes+vertex%racks), Link: cluster.Link{Bandwidth: bandwidth}}
			if name := fmt.Sprint("v", vertex); vertex < nodes {
				c.Nodes = append(c.Nodes, cluster.Node{Name: name, CPUs: 1, Uplink: uplink})
			} else {
				uplink.To, c.Switches = "root", append(c.Switches, cluster.Switch{Name: name, Uplink: uplink})
			}
		}
		c.Switches = append(c.Switches, cluster.Switch{Name: "root"})
		network, err := cluster.NewNetwork(c)
		if err != nil {
			t.Fatal(err)
		}
		flows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *flow {
			node, steps := rapid.IntRange(0, nodes-1), rapid.IntRange(1, 8)
			return &flow{from: node.Draw(t, "from"), to: node.Draw(t, "to"), start: 1e6 * float64(steps.Draw(t, "start")), left: 25e3 * float64(steps.Draw(t, "size"))}
		}), 1, 20).Draw(t, "flows")

		var clock events.Clock
		fair, ends := contention.NewFair(&clock, contention.NewWires(network, 0)), make([]time.Duration, len(flows))
		for i, f := range flows {
			clock.After(time.Duration(f.start), &events.Timer{Handler: events.Func(func() {
				fair.Carry(f.from, f.to, int64(f.left), events.Func(func() { ends[i] = clock.Now }))
			})})
		}
		for clock.Step() {
			continue
		}
		drain(flows, bandwidths)
		const rounding = 200 * time.Nanosecond
		for i, f := range flows {
			if (ends[i] - time.Duration(f.end)).Abs() > rounding {
				t.Fatalf("flow %d ends at %v, want %v", i, ends[i], time.Duration(f.end))
			}
		}
	})
}
