//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/lab"
)

var busyTable = &table{
	"Discovery while three quarters of the hosts run an MPI ring in address order, which fills the uplinks and the CPUs. " +
		"The job goes on through one routine check, and the end is the first check after it.",
	[]string{"Time", "Racks", "Worst host link", "Worst uplink", "Racks at the end", "Worst host link", "Worst uplink", "False events"},
}

func underAJob(ctx context.Context, b bench, seed int) (cells []string, err error) {
	err = b.WithServer(b.plain(seed), func(s *lab.Server) error {
		job, err := startEndlessRing(s.Lab, s.Hosts[:len(s.Hosts)*3/4])
		if err != nil {
			return err
		}
		if err := s.StartProbes(); err != nil {
			return err
		}
		start := time.Now()
		first, err := s.Discovered(ctx)
		if err != nil {
			return err
		}
		took := since(start)
		if time.Sleep(infer.WatchPause * 3 / 2); !job.Running() {
			return fmt.Errorf("the job ended early:\n%s", job.Log())
		}
		job.Stop(syscall.SIGTERM)
		if err := awaitCheck(ctx, s); err != nil {
			return err
		}
		last, lastErr := s.API.Cluster(ctx)
		events, eventsErr := s.Events(ctx)
		cells = slices.Concat([]string{took}, accuracy(s.Lab, first), accuracy(s.Lab, last), []string{alarms(events)})
		return errors.Join(lastErr, eventsErr)
	})
	return cells, err
}

// startEndlessRing returns once each of the hosts is sending.
func startEndlessRing(l *lab.Lab, hosts []string) (*lab.Process, error) {
	command, err := l.Mpirun(hosts, "./mpibench", "ring", "1048576", "1000000")
	if err != nil {
		return nil, err
	}
	job, err := l.Start(lab.Head, command...)
	if err != nil {
		return nil, err
	}
	return job, lab.Await(changePatience, func() error {
		counters, err := l.Counters()
		if slices.ContainsFunc(hosts, func(host string) bool { return counters[host].Up < int64(cluster.MiB) }) {
			return errors.Join(err, fmt.Errorf("the job has not begun:\n%s", job.Log()))
		}
		return err
	})
}

// spinnersPerCore leaves a probe well under a whole core whenever it wakes.
const spinnersPerCore = 4

var saturatedTable = &table{
	fmt.Sprintf("Every core is kept busy by %d processes of the probes' own priority.", spinnersPerCore),
	[]string{"For", "Nodes down", "Times suspect", "Racks at the end", "Worst host link", "Worst uplink", "False events"},
}

func saturated(ctx context.Context, b bench, seed int) (cells []string, err error) {
	err = b.WithDiscovered(b.plain(seed), func(s *lab.Server) error {
		for i := range spinnersPerCore * runtime.NumCPU() {
			if err := s.Spin(s.Hosts[i%len(s.Hosts)]); err != nil {
				return err
			}
		}
		time.Sleep(b.saturation)
		found, foundErr := s.API.Cluster(ctx)
		events, eventsErr := s.Events(ctx)
		cells = slices.Concat([]string{b.saturation.String(), count(events, "node_down"), count(events, "node_suspect")},
			accuracy(s.Lab, found), []string{alarms(events)})
		return errors.Join(foundErr, eventsErr)
	})
	return cells, err
}

func count(events []client.Event, kind string) string {
	return fmt.Sprint(len(slices.DeleteFunc(slices.Clone(events), func(event client.Event) bool { return event.Kind != kind })))
}
