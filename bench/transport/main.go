//go:build linux

// Transport measures the buffer switch and the coscheduling policies between real processes. It needs root and two cores.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/lab"
)

type part struct {
	name    string
	measure func(*harness.Bench) error
}

var parts = []part{
	{"switch/bandwidth", measureBandwidth},
	{"switch/integrity", measureIntegrity},
	{"policies/transport", measureTransportPolicies},
	{"policies/mpi", measureMPIPolicies},
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == rankCommand {
		if err := runRank(os.Args[2], os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	harness.Main("switch/bandwidth, switch/integrity, policies/transport, policies/mpi", 3, append(lab.MPIPrograms, "taskset"), run)
}

func run(b *harness.Bench) error {
	if runtime.NumCPU() < 2 {
		return errors.New("the two ranks of a job need a core each")
	}
	chosen, err := harness.Choose(b, parts, func(p part) string { return p.name })
	if err != nil {
		return err
	}
	for _, p := range chosen {
		if err := p.measure(b); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}
