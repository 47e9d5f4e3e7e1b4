//go:build linux

// Command server benchmarks a real huddle server, in a process of its own:
// placements and submissions over REST beside Slurm, and its cost with many nodes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/huddle-sched/huddle/bench/internal/daemon"
	"github.com/huddle-sched/huddle/internal/lab"
)

var (
	clusterFile = flag.String("cluster", "", "rest: the cluster file to place on")
	trafficFile = flag.String("traffic", "", "rest: a traffic file of 64 ranks, to send as flows")
	slurmScript = flag.String("slurm", "", "rest, submit: a script that prints Slurm's figures, run in turn")
	nodes       = flag.Int("nodes", 0, "submit, probes, reports: how many nodes (default 1024, 500 and 5000)")
	span        = flag.Duration("for", 0, "how long to measure (default 3s for rest, 5s for submit, else 90s)")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/server [flags] rest|submit|probes|reports")
		flag.PrintDefaults()
	}
	flag.Parse()
	benchmark, known := map[string]func(context.Context, *subject) error{"rest": benchREST, "submit": benchSubmit, "probes": benchProbes, "reports": benchReports}[flag.Arg(0)]
	if !known {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, benchmark)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, benchmark func(context.Context, *subject) error) error {
	binary, err := lab.Build()
	if err != nil {
		return err
	}
	d, err := daemon.Start(ctx, binary)
	if err != nil {
		return err
	}
	return errors.Join(benchmark(ctx, &subject{d}), d.Stop())
}
