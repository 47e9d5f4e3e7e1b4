//go:build linux

package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	startsPerRepeat = 7
	startHosts      = 8
	now             = "date +%s%N"
)

func measureStart(b *harness.Bench) error {
	harness.Header(fmt.Sprintf("From the start of huddle run, with probes of one CPU on %d real cores. %d runs.", runtime.NumCPU(), startsPerRepeat*b.Repeats),
		"Cluster", "Until", "Median", "Slowest", "Target")
	for _, hosts := range []int{startHosts, runtime.NumCPU()} {
		err := withRunners(b, harness.Racked(1, hosts, 1), 1, nil, func(s *lab.Server) error {
			run := fmt.Sprint("./huddle run --ranks ", hosts, " -- ")
			if hosts == startHosts {
				if err := timeStarts(b, s, "idle", "a job of true has returned", run+"true; "+now, 200*time.Millisecond); err != nil {
					return err
				}
			}
			long, err := s.Detach("--ranks", fmt.Sprint(hosts), "--", "sh", "-c", "while :; do :; done")
			if err != nil {
				return err
			}
			if _, err := s.AwaitJob(context.Background(), long, client.Running); err != nil {
				return err
			}
			return timeStarts(b, s, "every CPU spinning", "every rank of a new job runs", run+now, 300*time.Millisecond)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// timeStarts reports the time from the start of a script to the latest moment that it prints.
func timeStarts(b *harness.Bench, s *lab.Server, state, until, script string, target time.Duration) error {
	var times []float64
	for range startsPerRepeat * b.Repeats {
		output, err := s.Shell(now + "; " + script)
		if err != nil {
			return err
		}
		var moments []int64
		for word := range strings.FieldsSeq(output) {
			moment, err := strconv.ParseInt(word, 10, 64)
			if err != nil {
				return err
			}
			moments = append(moments, moment)
		}
		times = append(times, time.Duration(slices.Max(moments)-moments[0]).Seconds())
	}
	median := harness.Median(times)
	harness.Row(fmt.Sprint(len(s.Hosts), " nodes, ", state), until, harness.Seconds(median), harness.Seconds(slices.Max(times)), verdict(target.String(), median <= target.Seconds()))
	return nil
}
