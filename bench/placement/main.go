// Command placement measures the placement engine as a library.
//
//	placement quality [-objective time] [-budget 200ms] [-only REGEX] CASES
//	placement cross [-objective time] CASES
//	placement latency CLUSTER
//	placement scale
//
// CASES is a folder with cases.csv and reference.csv.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/pprof"
	"time"

	"github.com/huddle-sched/huddle/placement"
)

// settings are the flags that all measurements share.
type settings struct {
	objective placement.Objective
	// budget is negative for the default fixed work.
	budget time.Duration
	seed   uint64
	only   *regexp.Regexp
}

var errUsage = errors.New("usage: placement (quality CASES | cross CASES | latency CLUSTER | scale), with flags before the path")

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	var s settings
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	flags.StringVar((*string)(&s.objective), "objective", string(placement.Time), "time or total")
	flags.DurationVar(&s.budget, "budget", -1, "wall time for each case; negative for the default fixed work")
	flags.Uint64Var(&s.seed, "seed", 1, "the search's seed")
	only := flags.String("only", "", "run only the cases that match this `regexp`")
	profile := flags.String("cpuprofile", "", "write a CPU profile to this `file`")
	err := flags.Parse(args[1:])
	if err != nil {
		return err
	}
	if s.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	switch {
	case args[0] == "scale":
		return s.scale()
	case flags.NArg() != 1:
		return errUsage
	case args[0] == "quality":
		return s.quality(flags.Arg(0))
	case args[0] == "cross":
		return s.cross(flags.Arg(0))
	case args[0] == "latency":
		return s.latency(flags.Arg(0))
	}
	return errUsage
}

// outcome is one timed call of Place.
type outcome struct {
	*placement.Placement
	wall, cpu time.Duration
}

func (s settings) place(fabric *placement.Fabric, request placement.Request) (outcome, error) {
	request.Objective, request.Seed = s.objective, s.seed
	cpu, start := cpuTime(), time.Now()
	if s.budget >= 0 {
		request.Budget = &placement.Budget{Limit: s.budget, Elapsed: func() time.Duration { return time.Since(start) }}
	}
	answer, err := placement.Place(context.Background(), placement.Pool{Fabric: fabric}, request)
	return outcome{answer, time.Since(start), cpuTime() - cpu}, err
}

func (s settings) of(cost placement.Cost) float64 {
	if s.objective == placement.Total {
		return cost.Total
	}
	return cost.Time
}
