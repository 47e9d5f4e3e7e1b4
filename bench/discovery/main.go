//go:build linux

// Command discovery measures on the lab how fast and how truly Huddle finds a network,
// how soon it notices a change, and what the measuring costs. It needs root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

// The large lab, and the cap on each of its flows where there is one.
const (
	largeRacks                 = 4
	largeRackSize              = 8
	flowCap       cluster.Mbps = harness.HostRate / 4
)

// bench is a run of this benchmark.
type bench struct {
	*harness.Bench
	hostsPerRack       int
	window, saturation time.Duration
}

// table is what some scenarios print their rows under.
type table struct {
	title   string
	columns []string
}

type scenario struct {
	name  string
	table *table
	// run returns the cells of one row.
	run func(ctx context.Context, b bench, seed int) ([]string, error)
}

var scenarios = []scenario{
	{"2x4", findingTable, byServer(small(2))},
	{"4x4", findingTable, byServer(small(4))},
	{"server-plain", findingTable, byServer(bench.plain)},
	{"server-uneven", findingTable, byServer(bench.uneven)},
	{"server-fast-uplinks", findingTable, byServer(bench.fastUplinks)},
	{"server-flow-cap", findingTable, byServer(bench.cappedFlows)},
	{"survey-plain", findingTable, bySurvey(bench.plain)},
	{"survey-uneven", findingTable, bySurvey(bench.uneven)},
	{"survey-fast-uplinks", findingTable, bySurvey(bench.fastUplinks)},
	{"survey-flow-cap", findingTable, bySurvey(bench.cappedFlows)},
	{"busy", busyTable, underAJob},
	{"slow-host", changeTable, afterChange(slowHost)},
	{"slow-uplink", changeTable, afterChange(slowUplink)},
	{"moved", changeTable, afterChange(moveHost)},
	{"killed", changeTable, afterChange(killProbe)},
	{"cut-off", changeTable, afterChange(cutHost)},
	{"unshaped", unshapedTable, againstIperf},
	{"link-share", shareTable, linkShare},
	{"idle-probe", idleTable, idleProbe},
	{"saturated", saturatedTable, saturated},
}

func main() {
	var b bench
	flag.IntVar(&b.hostsPerRack, "rack-size", largeRackSize, "hosts in each of the large lab's four racks, at least 4")
	flag.DurationVar(&b.window, "window", 80*time.Second, "how long link-share and idle-probe watch")
	flag.DurationVar(&b.saturation, "saturation", 0, "how long saturated keeps every core busy, such as 10m (default: it is left out)")
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	harness.Main(strings.Join(names, ", "), 1, append([]string{"nft", "iperf3"}, lab.MPIPrograms...), func(shared *harness.Bench) error {
		b.Bench = shared
		return b.run(context.Background())
	})
}

// run gives each repeat its own seed, and goes on after a scenario that fails.
func (b bench) run(ctx context.Context) error {
	if b.hostsPerRack < jobRanks || b.window <= 0 {
		return fmt.Errorf("-rack-size must be at least %d, and -window positive", jobRanks)
	}
	offered := scenarios
	if b.saturation <= 0 {
		offered = scenarios[:len(scenarios)-1]
	}
	chosen, failures := harness.Choose(b.Bench, offered, func(s scenario) string { return s.name })
	for i, s := range chosen {
		if i == 0 || s.table != chosen[i-1].table {
			harness.Header(s.table.title, append([]string{"Scenario", "Seed"}, s.table.columns...)...)
		}
		for seed := 1; seed <= b.Repeats; seed++ {
			cells, err := s.run(ctx, b, seed)
			if err != nil {
				cells, failures = []string{"failed"}, errors.Join(failures, fmt.Errorf("%s, seed %d: %w", s.name, seed, err))
			}
			harness.Row(append([]string{s.name, fmt.Sprint(seed)}, cells...)...)
		}
	}
	return failures
}

// layout makes the lab of a scenario.
type layout func(b bench, seed int) lab.Config

func small(racks int) layout {
	return func(_ bench, seed int) lab.Config { return harness.Racked(racks, 4, seed) }
}

func (b bench) plain(seed int) lab.Config { return harness.Racked(largeRacks, b.hostsPerRack, seed) }

// uneven has racks of 2, 5, 11 and 14 in place of four of 8.
func (b bench) uneven(seed int) lab.Config {
	config, size := b.plain(seed), b.hostsPerRack
	far, near := size-2, (size-2)/2
	config.Racks = []int{size - far, size - near, size + near, size + far}
	return config
}

func (b bench) fastUplinks(seed int) lab.Config {
	config := b.plain(seed)
	config.Uplink = config.Host
	return config
}

// cappedFlows hides the racks from a single flow, which is no faster within one than across.
func (b bench) cappedFlows(seed int) lab.Config {
	config := b.plain(seed)
	config.Flow = flowCap
	return config
}

func since(start time.Time) string { return harness.Seconds(time.Since(start).Seconds()) }
