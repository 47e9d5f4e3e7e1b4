//go:build linux

// Command jobs measures huddle run on the lab: placing by learned traffic, taking turns, and the time to start. It needs root.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/lab"
)

type measurement struct {
	name string
	run  func(*harness.Bench) error
}

var measurements = []measurement{
	{"learning", measureLearning},
	{"programs", measurePrograms},
	{"turns/one-node", func(b *harness.Bench) error { return measureTurns(b, 1) }},
	{"turns/two-nodes", func(b *harness.Bench) error { return measureTurns(b, 2) }},
	{"skew", measureSkew},
	{"start", measureStart},
}

func main() {
	harness.Main("learning, programs (LAMMPS and PyTorch), turns/one-node, turns/two-nodes, skew, start", 3, lab.MPIPrograms, func(b *harness.Bench) error {
		chosen, err := harness.Choose(b, measurements, func(m measurement) string { return m.name })
		for _, m := range chosen {
			if err := m.run(b); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
		return err
	})
}

// withRunners builds a lab whose hosts run jobs on so many CPUs each, for the time of one call.
func withRunners(b *harness.Bench, config lab.Config, cpus int, serverFlags []string, use func(*lab.Server) error) error {
	return b.WithLab(config, func(l *lab.Lab) error {
		s, err := l.StartServer(serverFlags...)
		if err != nil {
			return err
		}
		if err := errors.Join(s.StartRunners(context.Background(), "--cpus", fmt.Sprint(cpus)), s.BuildMPIBench()); err != nil {
			return err
		}
		return use(s)
	})
}

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": NOT met"
}
