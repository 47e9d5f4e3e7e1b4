//go:build linux

// Command server benchmarks a real huddle server, in a process of its own:
// placements over REST beside Slurm, and its cost with many nodes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	clusterFile = flag.String("cluster", "", "rest: the cluster file to place on")
	trafficFile = flag.String("traffic", "", "rest: a traffic file of 64 ranks, to send as flows")
	slurmScript = flag.String("slurm", "", "rest: a script that prints Slurm's figures, run in turn")
	nodes       = flag.Int("nodes", 0, "probes, reports: how many nodes (default 500 and 5000)")
	span        = flag.Duration("for", 0, "how long to measure (default 3s for rest, else 90s)")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/server [flags] rest|probes|reports")
		flag.PrintDefaults()
	}
	flag.Parse()
	benchmark, known := map[string]func(context.Context, *daemon) error{"rest": benchREST, "probes": benchProbes, "reports": benchReports}[flag.Arg(0)]
	if !known {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	d, err := startDaemon(ctx)
	if err == nil {
		err = errors.Join(benchmark(ctx, d), d.stop())
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
