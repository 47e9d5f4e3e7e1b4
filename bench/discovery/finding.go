//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

var findingTable = &table{
	"First discovery, timed from the last probe's start or from the survey's. Errors are against the shaped rate, of which TCP's headers take 4.4 %.",
	[]string{"Hosts", "Time", "Racks", "Worst host link", "Worst uplink", "One flow", "Sent a host"},
}

func byServer(plan layout) func(context.Context, bench, int) ([]string, error) {
	return func(ctx context.Context, b bench, seed int) (cells []string, err error) {
		err = b.WithServer(plan(b, seed), func(s *lab.Server) error {
			if err := s.StartProbes(); err != nil {
				return err
			}
			start := time.Now()
			found, err := s.Discovered(ctx)
			if err == nil {
				cells, err = judge(s.Lab, found, start)
			}
			return err
		})
		return cells, err
	}
}

func bySurvey(plan layout) func(context.Context, bench, int) ([]string, error) {
	return func(_ context.Context, b bench, seed int) (cells []string, err error) {
		err = b.WithLab(plan(b, seed), func(l *lab.Lab) error {
			start := time.Now()
			found, err := lab.Decode[cluster.Cluster](l.Run(lab.Head, "./huddle", "survey", "--rsh", l.Rsh(), "--hosts", strings.Join(l.Hosts, ","), "-o", "json"))
			if err == nil {
				cells, err = judge(l, found, start)
			}
			return err
		})
		return cells, err
	}
}

func judge(l *lab.Lab, found cluster.Cluster, start time.Time) ([]string, error) {
	took := since(start)
	counters, err := l.Counters()
	var sent int64
	var singleFlows []float64
	for _, node := range found.Nodes {
		if sent += counters[node.Name].Up; node.Uplink != nil && node.Uplink.SingleFlow > 0 {
			singleFlows = append(singleFlows, float64(node.Uplink.SingleFlow))
		}
	}
	oneFlow := "no cap seen"
	if len(singleFlows) > 0 {
		oneFlow = fmt.Sprintf("%v on %d hosts", cluster.Mbps(harness.Median(singleFlows)), len(singleFlows))
	}
	cells := append([]string{fmt.Sprint(len(l.Hosts)), took}, accuracy(l, found)...)
	return append(cells, oneFlow, cluster.Bytes(sent/int64(len(l.Hosts))).Rounded()), err
}

// accuracy returns three cells: whether the racks are exact, and the worst errors of host links and of uplinks.
func accuracy(l *lab.Lab, found cluster.Cluster) []string {
	if err := l.CheckRacks(found); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return []string{"wrong", "-", "-"}
	}
	readings := l.Readings(found)
	return []string{"exact", worst(readings[:len(l.Hosts)]), worst(readings[len(l.Hosts):])}
}

func worst(readings []lab.Reading) string {
	text, largest := "-", -1.0
	for _, reading := range readings {
		if size := math.Abs(reading.Ratio() - 1); size > largest {
			if text, largest = harness.Excess(reading.Ratio()), size; reading.Origin != cluster.Measured {
				text += fmt.Sprintf(" (%s)", reading.Origin)
			}
		}
	}
	return text
}

var unshapedTable = &table{
	"Two hosts on an unshaped link, which only the CPU limits. iperf3 sends one stream for 1 s, before and after Huddle's discovery.",
	[]string{"Huddle, capacity", "Huddle, one flow", "iperf3, mean", "One flow over iperf3"},
}

func againstIperf(ctx context.Context, b bench, _ int) (cells []string, err error) {
	err = b.WithServer(lab.Config{Racks: []int{2}}, func(s *lab.Server) error {
		before, err := iperf(s.Lab)
		if err != nil {
			return err
		}
		if err := s.StartProbes(); err != nil {
			return err
		}
		found, err := s.Discovered(ctx)
		if err != nil {
			return err
		}
		if err := s.CheckRacks(found); err != nil {
			return err
		}
		after, err := iperf(s.Lab)
		link, reference := found.Nodes[0].Uplink, (before+after)/2
		oneFlow := cmp.Or(link.SingleFlow, link.Bandwidth)
		cells = []string{link.Bandwidth.String(), oneFlow.String(), reference.String(), fmt.Sprintf("%.0f %%", 100*oneFlow/reference)}
		return err
	})
	return cells, err
}

func iperf(l *lab.Lab) (cluster.Mbps, error) {
	type report struct {
		Error string
		End   struct {
			Received struct {
				BitsPerSecond float64 `json:"bits_per_second"`
			} `json:"sum_received"`
		}
	}
	if _, err := l.Start(l.Hosts[1], "iperf3", "--server", "--one-off"); err != nil {
		return 0, err
	}
	var result report
	err := lab.Await(changePatience, func() (err error) {
		if result, err = lab.Decode[report](l.Run(l.Hosts[0], "iperf3", "--client", l.Hosts[1], "--time", "1", "--json")); result.Error != "" {
			return fmt.Errorf("iperf3: %s", result.Error)
		}
		return err
	})
	return cluster.Mbps(result.End.Received.BitsPerSecond / 1e6), err
}
