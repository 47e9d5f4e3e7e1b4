package simulator_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

type tester interface {
	Helper()
	Fatal(...any)
	Context() context.Context
}

func must[T any](value T, err error) func(tester) T {
	return func(t tester) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// jobs reads traces whose lines end in semicolons.
func jobs(t tester, traces ...string) (all []simulator.Job) {
	t.Helper()
	for _, text := range traces {
		read := must(trace.Read(strings.NewReader(strings.ReplaceAll(text, ";", "\n")), 1<<26))(t)
		all = append(all, simulator.Job{Name: "app", Trace: read})
	}
	return all
}

// star has the default figures, so 1,000 bytes take 8 µs after a latency of 50. Switches are free.
func star(t tester, nodes, cpus int) simulator.Config {
	network := must(simulator.Star(slices.Repeat([]int{cpus}, nodes), simulator.DefaultBandwidth, simulator.DefaultLatency))(t)
	config := simulator.Config{Platform: simulator.NewPlatform(network), Policy: policy.Gang}
	config.Queue, config.ContextSwitch = coscheduler.Config{Queue: coscheduler.Gang, Slots: 4, Slice: 10 * ms}, 0
	return config
}

func run(t tester, config simulator.Config, traces ...string) simulator.Result {
	t.Helper()
	return must(simulator.Run(t.Context(), jobs(t, traces...), config))(t)
}

// everyRank repeats actions for each rank.
func everyRank(ranks int, actions ...string) string {
	var text strings.Builder
	for rank := range ranks {
		for _, action := range actions {
			fmt.Fprintf(&text, "%d %s;", rank, action)
		}
	}
	return text.String()
}
