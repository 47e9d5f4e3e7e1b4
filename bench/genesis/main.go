//go:build linux

// Command genesis repeats, on the lab, the experiment of "Data Collection for Global Scheduling in the
// GENESIS System": it times MPI jobs on hosts that were chosen by CPU load only, by load and memory,
// and by load, memory and communication cost. It needs root.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	ranks = 4
	// A rank is its working set and Open MPI.
	workingSet    = 96 * cluster.MiB
	memoryPerRank = 128 * cluster.MiB
)

type job struct {
	name string
	// Each iteration reads the working set, computes, and sends to the next rank.
	bytes, iterations, computeMicroseconds int
}

var jobs = []job{
	{name: "communication-bound", bytes: 2 << 20, iterations: 6},
	{name: "compute-bound", bytes: 4 << 10, iterations: 4, computeMicroseconds: 60_000},
}

func (j job) command() []string {
	return strings.Fields(fmt.Sprintf("-x WORKING_SET_MIB=%d ./mpibench ring %d %d %d",
		workingSet/cluster.MiB, j.bytes, j.iterations, j.computeMicroseconds))
}

func main() {
	draws := flag.Int("draws", 3, "how many clusters to try, each with other hosts in trouble")
	harness.Main("communication-bound, compute-bound", 1, lab.MPIPrograms, func(b *harness.Bench) error { return run(context.Background(), b, *draws) })
}

func run(ctx context.Context, b *harness.Bench, draws int) error {
	chosen, err := harness.Choose(b, jobs, func(j job) string { return j.name })
	if err != nil {
		return err
	}
	if draws < 1 {
		return fmt.Errorf("-draws must be at least 1, not %d", draws)
	}
	var names []string
	for _, p := range policies {
		names = append(names, p.name)
	}
	harness.Header(fmt.Sprintf("A ring of %d ranks. %s Medians of %d interleaved runs, without start-up, and what the chosen hosts suffer from.", ranks, setting, b.Repeats),
		append([]string{"Draw", "Job"}, names...)...)
	// times is by job and draw, then by policy.
	times := map[job][][]float64{}
	for draw := 1; draw <= draws; draw++ {
		err := withTroubledCluster(ctx, b, draw, func(c troubledCluster) error { return c.compare(ctx, b, chosen, times) })
		if err != nil {
			return fmt.Errorf("draw %d: %w", draw, err)
		}
	}
	harness.Header("Geometric means over the draws, and the gain over load only.", append([]string{"Job"}, names...)...)
	for _, j := range chosen {
		cells := []string{j.name}
		for i := range policies {
			mean := geometricMean(times[j], i)
			cells = append(cells, fmt.Sprintf("%s (%s)", harness.Seconds(mean), harness.Times(geometricMean(times[j], 0)/mean)))
		}
		harness.Row(cells...)
	}
	return nil
}

// compare makes every choice before any job runs, so that no policy sees another's load.
func (c troubledCluster) compare(ctx context.Context, b *harness.Bench, chosen []job, times map[job][][]float64) error {
	nodes, err := c.API.Nodes(ctx)
	if err != nil {
		return err
	}
	choices := map[job][][]string{}
	for _, j := range chosen {
		for _, p := range policies {
			hosts, err := p.choose(c.Server, slices.Clone(nodes), j)
			if err != nil {
				return err
			}
			choices[j] = append(choices[j], hosts)
		}
	}
	for _, j := range chosen {
		medians, err := b.Interleave(choices[j], func(hosts []string) (float64, error) { return c.TimeMPIBench(hosts, j.command()...) })
		if err != nil {
			return err
		}
		cells := []string{fmt.Sprint(c.draw), j.name}
		for i, hosts := range choices[j] {
			cells = append(cells, fmt.Sprintf("%s (%s)", harness.Seconds(medians[i]), c.describe(hosts)))
		}
		harness.Row(cells...)
		times[j] = append(times[j], medians)
	}
	return nil
}

func geometricMean(rows [][]float64, column int) float64 {
	var sum float64
	for _, row := range rows {
		sum += math.Log(row[column])
	}
	return math.Exp(sum / float64(len(rows)))
}
