//go:build linux

// Command mpi times unmodified Open MPI jobs on the lab in three orders of the hosts:
// by address, as huddle place gives them on the network that it discovered, and the best for the true racks.
// It needs root.
package main

import (
	"flag"
	"fmt"
	"slices"
	"strconv"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

const hostsPerRack = 4

type network struct {
	name   string
	racks  int
	uplink cluster.Mbps
}

var networks = []network{
	{"2x4", 2, harness.UplinkRate},
	{"4x4", 4, harness.UplinkRate},
	{"4x4-mild", 4, harness.HostRate},
	{"4x4-flat", 4, hostsPerRack * harness.HostRate},
}

type trial struct {
	network network
	job     job
}

func main() {
	seed := flag.Int("seed", 1, "how hosts are dealt to racks")
	harness.Main("NETWORK/JOB, of 2x4, 4x4, 4x4-mild, 4x4-flat and ring, halo2d, allreduce, lammps, pairs", 3, append([]string{"lmp"}, lab.MPIPrograms...),
		func(b *harness.Bench) error { return run(b, *seed) })
}

func run(b *harness.Bench, seed int) error {
	var trials []trial
	for _, n := range networks {
		for _, j := range jobs {
			trials = append(trials, trial{n, j})
		}
	}
	trials, err := harness.Choose(b, trials, func(t trial) string { return t.network.name + "/" + t.job.name })
	if err != nil {
		return err
	}
	harness.Header(fmt.Sprintf("One rank a host, host links of %v, seed %d. Medians of %d interleaved runs, without start-up.", harness.HostRate, seed, b.Repeats),
		"Network", "Uplinks", "Job", "Address order", "Huddle", "Best order", "Huddle against best", "Gain", "Predicted gain", "Prediction's error")
	for _, n := range networks {
		here := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.network != n })
		if len(here) == 0 {
			continue
		}
		config := harness.Racked(n.racks, hostsPerRack, seed)
		config.Uplink = n.uplink
		err := b.WithDiscovered(config, func(s *lab.Server) error {
			for _, t := range here {
				if err := t.measure(b, s); err != nil {
					return fmt.Errorf("%s: %w", t.job.name, err)
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
	}
	return nil
}

func (t trial) measure(b *harness.Bench, s *lab.Server) error {
	recorded, err := t.job.record(s.Lab)
	if err != nil {
		return err
	}
	flags := append(t.job.describe(recorded), "--ranks", strconv.Itoa(len(s.Hosts)))
	placed, err := s.Place(flags...)
	if err != nil {
		return err
	}
	predicted, err := lab.Decode[client.Placement](s.Huddle(append([]string{"place", "-o", "json"}, flags...)...))
	if err != nil {
		return err
	}
	times, err := b.Interleave([][]string{s.Hosts, placed, bestOrder(s.Lab, recorded.flows)},
		func(hosts []string) (float64, error) { return t.job.time(s.Lab, hosts, t.job.command...) })
	if err != nil {
		return err
	}
	address, huddle, best := times[0], times[1], times[2]
	gain := address / huddle
	harness.Row(t.network.name, t.network.uplink.String(), t.job.name, harness.Seconds(address), harness.Seconds(huddle), harness.Seconds(best),
		harness.Excess(huddle/best), harness.Times(gain), harness.Times(predicted.Gain), harness.Excess(predicted.Gain/gain))
	return nil
}
