//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	// aim is how far off a prediction may be.
	aim = 0.25
	// idlePercent is the most CPU use that passes for an idle machine.
	idlePercent = 15
)

// lab sets predictions on the network that the probes found beside real runs.
func (p *page) lab(b *harness.Bench) error {
	rows, within := [][]string{{"Job", "Predicted, s", "Real, s", "Range of the runs", "Error"}}, 0
	var causes []string
	explained := map[string][]string{}
	explain := func(t trial, cause string) {
		causes, explained[cause] = appendNew(causes, cause), append(explained[cause], "**"+t.name+"**")
	}
	busy, err := cpu.Percent(time.Second, false)
	if err != nil {
		return err
	}
	err = b.WithDiscovered(harness.Racked(2, 4, 1), func(s *lab.Server) error {
		found, err := s.Discovered(context.Background())
		if err != nil {
			return err
		}
		// The probes' tests would disturb the jobs.
		for _, probe := range s.Probes {
			probe.Stop(syscall.SIGTERM)
		}
		for _, t := range trials {
			fmt.Fprintln(os.Stderr, "on the lab:", t.name)
			hosts := t.hosts(s.Lab)
			predicted, err := t.predict(found, hosts)
			times := make([]float64, b.Repeats)
			for i := 0; i < len(times) && err == nil; i++ {
				times[i], err = t.time(s.Lab, hosts)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			ratio := predicted / harness.Median(times)
			rows = append(rows, []string{t.name, figure(predicted), figure(harness.Median(times)),
				figure(slices.Min(times)) + " to " + figure(slices.Max(times)), harness.Excess(ratio)})
			switch {
			case math.Abs(ratio-1) <= aim:
				within++
			case ratio < 1:
				explain(t, "slower than predicted. "+t.ifSlower)
			default:
				explain(t, "faster than predicted. "+t.ifFaster)
			}
		}
		return nil
	})
	p.parts["labTable"], p.parts["repeats"], p.parts["cores"] = markdown(rows), strconv.Itoa(b.Repeats), strconv.Itoa(runtime.NumCPU())
	p.parts["labVerdict"] = fmt.Sprintf("%d of the %d predictions are within %s.", within, len(trials), percent(aim))
	if busy[0] > idlePercent {
		p.parts["labVerdict"] += fmt.Sprintf(" The machine was %.0f %% busy with other work before the runs, which slows them all.", busy[0])
	}
	if len(causes) > 0 {
		p.parts["labVerdict"] += " What the model lacks, for those that are further off:\n"
	}
	for _, cause := range causes {
		p.parts["labVerdict"] += fmt.Sprintf("\n- %s ran %s", strings.Join(explained[cause], " and "), cause)
	}
	return err
}

func (t trial) hosts(l *lab.Lab) []string {
	switch {
	case t.copies > 0:
		return l.Racks()[0][:2]
	case t.byRack:
		return slices.Concat(l.Racks()...)
	}
	return l.Hosts
}

// predict lists the hosts in the order of their ranks, and gives the mean response time.
func (t trial) predict(found cluster.Cluster, hosts []string) (float64, error) {
	nodes := make([]cluster.Node, len(hosts))
	for rank, host := range hosts {
		nodes[rank] = found.Nodes[slices.IndexFunc(found.Nodes, func(node cluster.Node) bool { return node.Name == host })]
	}
	found.Nodes = nodes
	request := client.SimulationRequest{
		Cluster: &found, Pattern: []string{fmt.Sprint(t.pattern, "size=", t.bytes)}, Ranks: len(hosts),
		Steps: t.iterations, Compute: fmt.Sprint(t.computeFor, "us"), Copies: t.copies,
	}
	if t.cosched != "" {
		request.Cosched = []string{t.cosched}
	}
	results, err := simulate(request)
	if err != nil {
		return 0, err
	}
	return results[0].MeanResponse, nil
}

// time gives the mean over the copies.
func (t trial) time(l *lab.Lab, hosts []string) (float64, error) {
	command := []string{"./mpibench", t.program, strconv.Itoa(t.bytes), strconv.Itoa(t.iterations), strconv.Itoa(t.computeFor)}
	if t.copies == 0 {
		return l.TimeMPIBench(hosts, command...)
	}
	// Two launches would race to make and to remove Open MPI's folder on a host. One that is not empty stays.
	for _, host := range append([]string{lab.Head}, hosts...) {
		if err := os.MkdirAll(l.Path(fmt.Sprintf("ompi.%s.%d", host, os.Geteuid()), "kept"), 0o700); err != nil {
			return 0, err
		}
	}
	bound := fmt.Sprintf(`OMPI_MCA_mpi_yield_when_idle=%t exec taskset -c "$OMPI_COMM_WORLD_RANK" %s`, t.cosched == "spin-yield", strings.Join(command, " "))
	times, failures := make([]float64, t.copies), make([]error, t.copies)
	var copies sync.WaitGroup
	for i := range times {
		copies.Go(func() { times[i], failures[i] = l.TimeMPIBench(hosts, "sh", "-c", bound) })
	}
	copies.Wait()
	var sum float64
	for _, seconds := range times {
		sum += seconds
	}
	return sum / float64(t.copies), errors.Join(failures...)
}
