//go:build linux

// Command transfer measures the planners of transfers, and the movers on the lab.
package main

import (
	"errors"
	"flag"
	"path/filepath"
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
	harness.Main("factors, speed, replay, lab-switch or lab-racks", 5, nil, func(b *harness.Bench) error {
		type part struct {
			name string
			run  func() error
		}
		parts, err := harness.Choose(b, []part{
			{"factors", withTrace(factors)}, {"speed", speed}, {"replay", withTrace(replay)},
			{"lab-switch", func() error { return oneSwitch.measure(b) }}, {"lab-racks", func() error { return twoRacks.measure(b) }},
		}, func(p part) string { return p.name })
		for _, part := range parts {
			if err == nil {
				err = part.run()
			}
		}
		return err
	})
}
