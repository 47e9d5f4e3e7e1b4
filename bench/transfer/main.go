//go:build linux

// Command transfer measures the planners of transfers, and the movers on the lab.
package main

import (
	"errors"
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/huddle-sched/huddle/bench/internal/harness"
)

func main() {
	data := flag.String("data", "", "the `folder` that holds "+traceFile)
	trace := sync.OnceValues(func() ([]coflow, error) {
		if *data == "" {
			return nil, errors.New("give -data, the folder that holds " + traceFile)
		}
		return readTrace(filepath.Join(*data, traceFile))
	})
	withTrace := func(use func([]coflow) error) func() error {
		return func() error {
			coflows, err := trace()
			if err != nil {
				return err
			}
			return use(coflows)
		}
	}
	planners := map[string]func() error{"factors": withTrace(factors), "speed": speed, "replay": withTrace(replay)}
	harness.Main("factors, speed, replay, or a row such as 'lab, shallow: 7 to 1, 64KiB'", 5, nil, func(b *harness.Bench) error {
		names, labs := slices.Sorted(maps.Keys(planners)), []setting{oneSwitch, twoRacks}
		for _, trial := range slices.Concat(oneSwitch.trials(), twoRacks.trials()) {
			names = append(names, trial.String())
		}
		names, err := harness.Choose(b, names, func(name string) string { return name })
		for _, name := range names {
			if run := planners[name]; run != nil && err == nil {
				err = run()
			}
		}
		for _, lab := range labs {
			if trials := slices.DeleteFunc(lab.trials(), func(t trial) bool { return !slices.Contains(names, t.String()) }); len(trials) > 0 && err == nil {
				err = lab.measure(b, trials)
			}
		}
		return err
	})
}
