//go:build linux

package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	// cliqueRanks is the size of mpibench's cliques, and of the racks.
	cliqueRanks = 4
	cliqueBytes = 262144
	// The lab's hosts share few cores, so their ranks yield.
	runYielding = "./huddle run --mpi --cosched spin-yield"
)

func measureLearning(b *harness.Bench) error {
	harness.Header(fmt.Sprintf("The pairs job, twice with no traffic given, and by mpirun in the best order. Ranks yield and are pinned. Medians of %d, without start-up.", b.Repeats),
		"Network", "First run", "Second run", "Best order", "Second against best", "Target")
	for _, racks := range []int{2, 4} {
		err := withRunners(b, harness.Racked(racks, cliqueRanks, 1), 1, nil, func(s *lab.Server) error {
			var first, second, best []float64
			for repeat := range b.Repeats {
				times, err := runPairs(s, fmt.Sprint("pairs-", repeat))
				if err != nil {
					return err
				}
				first, second, best = append(first, times[0]), append(second, times[1]), append(best, times[2])
			}
			ratio := harness.Median(second) / harness.Median(best)
			harness.Row(fmt.Sprint(racks, "x", cliqueRanks), harness.Seconds(harness.Median(first)), harness.Seconds(harness.Median(second)),
				harness.Seconds(harness.Median(best)), harness.Excess(ratio), verdict("within 15 %", ratio <= 1.15))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// runPairs times a job of a new name twice, and then the same program in the best order.
func runPairs(s *lab.Server, name string) (times [3]float64, err error) {
	program := fmt.Sprint("./mpibench pairs ", cliqueBytes, " 8")
	for run := range 2 {
		output, err := s.Shell(fmt.Sprintf("%s --name %s --ranks %d -- %s | tail -1", runYielding, name, len(s.Hosts), program))
		if err != nil {
			return times, err
		}
		if times[run], err = strconv.ParseFloat(strings.TrimSpace(output), 64); err != nil {
			return times, err
		}
	}
	_, seen, err := s.LatestJob(context.Background())
	if err != nil {
		return times, err
	}
	pinned := fmt.Sprintf("exec taskset -c $((OMPI_COMM_WORLD_RANK %% %d)) %s", runtime.NumCPU(), program)
	order, err := cliqueToARack(s.Racks(), seen)
	if err == nil {
		times[2], err = s.TimeMPIBench(order, "sh", "-c", pinned)
	}
	return times, err
}

// cliqueToARack returns the best order, in which no heavy flow leaves its true rack.
func cliqueToARack(racks [][]string, seen client.JobTraffic) ([]string, error) {
	order := make([]string, seen.Ranks)
	for _, rack := range racks {
		leader := slices.Index(order, "")
		members := []int{leader}
		for _, flow := range seen.Traffic {
			if int(flow.Src) == leader && flow.Bytes >= cliqueBytes {
				members = append(members, int(flow.Dst))
			}
		}
		if len(members) != len(rack) {
			return nil, fmt.Errorf("the ranks %v are no clique", members)
		}
		for i, rank := range members {
			order[rank] = rack[i]
		}
	}
	return order, nil
}
