//go:build linux

package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	graphsOfAKind = 100
	manyTransfers = 100_000
	meanBytes     = 10e6
)

var gigabit = transfer.Network{PortRate: 1000}

func checked(network transfer.Network, flows []transfer.Flow, algorithm transfer.Algorithm, guard time.Duration) (transfer.Plan, time.Duration, error) {
	start := time.Now()
	plan, err := transfer.Schedule(network, flows, algorithm, guard)
	took := time.Since(start)
	if err == nil {
		err = plantest.Check(network, [][]transfer.Flow{flows}, guard, plan)
	}
	return plan, took, err
}

// factors fails on a plan that breaks its guarantee, since the checker does.
func factors(coflows []coflow) error {
	source, kinds := plantest.NewSource(1, meanBytes), []string{"random", "skewed", "all to all", "Facebook coflows"}
	graphs := make([][][]transfer.Flow, len(kinds))
	for range graphsOfAKind {
		nodes := 4 + source.IntN(60)
		for kind, flows := range [][]transfer.Flow{source.Random(nodes, 10*nodes), source.Skewed(nodes, 10*nodes), source.AllToAll(nodes)} {
			graphs[kind] = append(graphs[kind], flows)
		}
	}
	for _, coflow := range coflows {
		graphs[len(kinds)-1] = append(graphs[len(kinds)-1], coflow.flows)
	}
	harness.Header("Makespan over the lower bound, mean / worst. Every plan is checked, and is within its proven factor (target for auto: 1.01)",
		"Graphs", "PST", "SDT", "LDT", "auto", "auto's pieces per transfer")
	for kind, name := range kinds {
		cells, pieces, transfers := []string{fmt.Sprint(len(graphs[kind]), " ", name)}, 0, 0
		for _, algorithm := range []transfer.Algorithm{transfer.PST, transfer.SDT, transfer.LDT, transfer.Auto} {
			var sum, worst float64
			pieces, transfers = 0, 0
			for _, flows := range graphs[kind] {
				plan, _, err := checked(gigabit, flows, algorithm, 0)
				if err != nil {
					return err
				}
				sum, worst = sum+plan.Makespan/plan.LowerBound, max(worst, plan.Makespan/plan.LowerBound)
				pieces, transfers = pieces+len(plan.Pieces), transfers+len(flows)
			}
			cells = append(cells, fmt.Sprintf("%.3f / %.3f", sum/float64(len(graphs[kind])), worst))
		}
		harness.Row(append(cells, fmt.Sprintf("%.2f", float64(pieces)/float64(transfers)))...)
	}
	return nil
}

func speed() error {
	source, racks := plantest.NewSource(1, meanBytes), plantest.Racks(32, 32, 1000, 4000)
	tree, err := cluster.NewNetwork(webtest.Tree(5000))
	if err != nil {
		return err
	}
	pods := transfer.Network{Known: tree}
	harness.Header("100,000 transfers: time to plan (target: under 1 s), and makespan over the lower bound",
		"Graph", "PST", "SDT", "LDT", "auto", "auto's pieces")
	for _, c := range []struct {
		name    string
		network transfer.Network
		flows   []transfer.Flow
		guard   time.Duration
	}{
		{"random, 16 nodes", gigabit, source.Random(16, manyTransfers), 0},
		{"all to all, 317 nodes", gigabit, source.AllToAll(317), 0},
		{"the same, all of one size", gigabit, plantest.NewSource(1, 0).AllToAll(317), 0},
		{"the same, ports equally loaded", gigabit, source.Balanced(source.AllToAll(317)), 0},
		{"random, 5,000 nodes", gigabit, source.Random(5000, manyTransfers), 0},
		{"skewed, 5,000 nodes", gigabit, source.Skewed(5000, manyTransfers), 0},
		{"5,000 nodes, ports equally loaded", gigabit, source.Balanced(source.Regular(5000, manyTransfers/5000)), 0},
		{"100,000 to 1", gigabit, source.Gather(manyTransfers + 1), 0},
		{"random, 1,024 nodes, 1 ms guard", gigabit, source.Random(1024, manyTransfers), time.Millisecond},
		{"random, 32 racks of 32, 8:1 uplinks", racks, source.Random(1024, manyTransfers), 0},
		{"random, 5,000 nodes in racks and pods", pods, source.Random(5000, manyTransfers), 0},
	} {
		cells, pieces := []string{c.name}, 0
		for _, algorithm := range []transfer.Algorithm{transfer.PST, transfer.SDT, transfer.LDT, transfer.Auto} {
			runtime.GC()
			plan, took, err := checked(c.network, c.flows, algorithm, c.guard)
			if err != nil {
				return err
			}
			cells, pieces = append(cells, fmt.Sprintf("%s, %.3f", harness.Seconds(took.Seconds()), plan.Makespan/plan.LowerBound)), len(plan.Pieces)
		}
		harness.Row(append(cells, fmt.Sprint(pieces))...)
	}
	return nil
}
