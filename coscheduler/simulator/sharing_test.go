package simulator_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

func TestTurns(t *testing.T) {
	const long, short = "0 compute 25e6", "0 compute 10e6"
	for _, c := range []struct {
		name   string
		adjust func(*simulator.Config)
		traces []string
		// want is each job's start and end.
		want [][2]time.Duration
	}{
		{"back to back", func(c *simulator.Config) { c.Queue.Queue = coscheduler.FCFS }, []string{long, short}, [][2]time.Duration{{0, 25 * ms}, {25 * ms, 35 * ms}}},
		{"slices of 10 ms", func(*simulator.Config) {}, []string{long, long}, [][2]time.Duration{{0, 45 * ms}, {0, 50 * ms}}},
		{"each switch costs 1 ms", func(c *simulator.Config) { c.ContextSwitch = ms }, []string{long, long}, [][2]time.Duration{{0, 47 * ms}, {0, 54 * ms}}},
		// The first job waits for its own message from 0 to 8.05 ms, having spun for 0.1.
		{"a blocked receiver leaves its CPU to the other", func(c *simulator.Config) { c.Policy, c.Quantum = policy.SpinBlock, time.Second },
			[]string{"0 isend 0 0 1e6; 0 recv 0 0 1e6", short}, [][2]time.Duration{{0, 8050 * us}, {0, 10100 * us}}},
		{"a spinning one does not", func(c *simulator.Config) { c.Policy, c.Quantum = policy.Local, time.Second },
			[]string{"0 isend 0 0 1e6; 0 recv 0 0 1e6", short}, [][2]time.Duration{{0, 8050 * us}, {0, 18050 * us}}},
		{"a yielding one waits for the other to end", func(c *simulator.Config) { c.Policy, c.Quantum = policy.SpinYield, time.Second },
			[]string{"0 isend 0 0 1e6; 0 recv 0 0 1e6", short}, [][2]time.Duration{{0, 10100 * us}, {0, 10100 * us}}},
	} {
		config := star(t, 1, 1)
		c.adjust(&config)
		var got [][2]time.Duration
		for _, job := range run(t, config, c.traces...).Jobs {
			got = append(got, [2]time.Duration{job.Start, job.End})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTheLevelKeepsAJobWaiting(t *testing.T) {
	config := star(t, 1, 1)
	config.Queue.Slots = 2
	if got := run(t, config, "0 compute 5e6", "0 compute 25e6", "0 compute 1e6"); got.Jobs[1].Start != 0 || got.Jobs[2].Start != 5*ms || got.Makespan != 31*ms {
		t.Errorf("got %v", got.Jobs)
	}
}

func TestJobsOnTheirOwnCPUsShareTheNetwork(t *testing.T) {
	config := star(t, 2, 2)
	config.Mapping = func(int) []int { return []int{0, 1} }
	const message = "0 send 1 0 1e6; 1 recv 0 0 1e6"
	if got := run(t, config, message, message).Makespan; got != 16050*us {
		t.Errorf("took %v", got)
	}
}

func TestSequentialLoad(t *testing.T) {
	config := star(t, 2, 1)
	config.Load = 1
	if got := run(t, config, "0 compute 1e9").Makespan; (got - 2*time.Second).Abs() > 10*ms {
		t.Errorf("beside a busy process, a second's computing took %v", got)
	}
	config.Load = 0.3
	if got := run(t, config, "0 sleep 100").Shares[simulator.Background]; math.Abs(got-config.Load) > 0.02 {
		t.Errorf("left alone, the sequential processes used %v", got)
	}
}

func TestCoordinationRescuesFineGrainedJobs(t *testing.T) {
	job := everyRank(8, slices.Repeat([]string{"compute 1e5", "barrier"}, 200)...)
	config := star(t, 8, 1)
	config.ContextSwitch = simulator.DefaultContextSwitch
	config.Policy = policy.Local
	uncoordinated := run(t, config, job, job, job).Makespan
	for _, config.Policy = range []*policy.Policy{policy.Gang, policy.SpinYield, policy.SpinBlock, policy.PeriodicBoost, policy.Dynamic, policy.Coordinated} {
		if took := run(t, config, job, job, job).Makespan; 2*took > uncoordinated {
			t.Errorf("%s takes %v, and local only %v", config.Policy.Name, took, uncoordinated)
		}
	}
}

func TestDividedBuffersLoseBandwidthAndSwitchedOnesKeepIt(t *testing.T) {
	four := slices.Repeat([]string{"0 send 1 0 2e7; 1 recv 0 0 2e7"}, 4)
	config := star(t, 2, 1)
	config.Pool, config.Latency, config.Queue.Slice = 128<<10, new(ms), 200*ms
	// Each packet of 4,096 bytes keeps its credit for a round trip, so the time goes with the inverse of the credits.
	for mode, credits := range map[simulator.Buffers]float64{simulator.Switched: 16, simulator.Divided: 4, simulator.FastMessages: 1} {
		config.Buffers = mode
		want := 4 * 2e7 / 4096 / credits * (2 * ms).Seconds()
		if got := run(t, config, four...).Makespan.Seconds(); math.Abs(got/want-1) > 0.1 {
			t.Errorf("%s: took %v s, want about %v", mode, got, want)
		}
	}
	config.Buffers, config.Pool = simulator.FastMessages, 64<<10
	if _, err := simulator.Run(t.Context(), jobs(t, four...), config); !errors.Is(err, simulator.ErrUnworkable) {
		t.Errorf("with no credit: %v", err)
	}
}

func TestPeriodicBoostRunsAReceiverThatHoldsCredits(t *testing.T) {
	config := star(t, 2, 1)
	config.Policy, config.Load, config.Buffers, config.Pool = policy.PeriodicBoost, 1, simulator.Divided, 32<<10
	config.Observe = func(span simulator.Span) {
		if span.End > time.Second {
			t.Fatal("the sequential process has starved the receiver")
		}
	}
	run(t, config, "0 send 1 0 1e5; 1 recv 0 0 1e5")
}

func TestRunsThatCannotEnd(t *testing.T) {
	config := star(t, 2, 1)
	for text, want := range map[string]string{
		everyRank(3, "init"):                "app has 3 ranks, and the platform has CPUs for 2",
		strings.Repeat("0 sleep 1e8;", 100): "the jobs would take more than 70 years",
	} {
		if _, err := simulator.Run(t.Context(), jobs(t, text), config); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	config.ContextSwitch = config.Queue.Slice
	if _, err := simulator.Run(t.Context(), jobs(t, "0 init", "0 init"), config); !errors.Is(err, simulator.ErrUnworkable) {
		t.Errorf("with switches as long as slices: %v", err)
	}
	config.ContextSwitch = 0
	ctx, cancel := context.WithCancel(t.Context())
	config.Load, config.Progress = 0.5, func(float64) { cancel() }
	if _, err := simulator.Run(ctx, jobs(t, "0 compute 1e17"), config); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// anyTrace is free of deadlock, since all ranks follow one order of events. It also returns their computing.
func anyTrace(t *rapid.T) (text string, computing time.Duration) {
	ranks := rapid.IntRange(1, 6).Draw(t, "ranks")
	rank, size := rapid.IntRange(0, ranks-1), rapid.SampledFrom([]int{0, 1000, 100_000})
	text = everyRank(ranks, "init")
	for range rapid.IntRange(0, 12).Draw(t, "events") {
		a, b, bytes := rank.Draw(t, "a"), rank.Draw(t, "b"), size.Draw(t, "bytes")
		events := []string{
			fmt.Sprintf("%d compute %d;", a, 50*bytes),
			fmt.Sprintf("%d sleep 0.001;", a),
			fmt.Sprintf("%[2]d irecv %[1]d 0 0; %[1]d send %[2]d 0 %[3]d; %[2]d wait %[1]d %[2]d 0;", a, b, bytes),
			fmt.Sprintf("%[1]d isend %[2]d 1 %[3]d; %[2]d recv %[1]d 1 0; %[1]d waitall;", a, b, bytes),
		}
		for _, collective := range []string{"bcast %d %d", "reduce %d 0 %d", "gather %d 0 %d", "scatter %d 0 %d", "allreduce %[1]d 0", "scan %[1]d 0", "alltoall %[1]d 0"} {
			events = append(events, everyRank(ranks, fmt.Sprintf(collective, bytes, a)))
		}
		chosen := rapid.IntRange(0, len(events)-1).Draw(t, "event")
		if text += events[chosen]; chosen == 0 {
			computing += time.Duration(50 * bytes)
		}
	}
	return text, computing
}

func TestEveryMixEndsWithItsWorkDoneOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var traces []string
		var computing time.Duration
		for range rapid.IntRange(1, 4).Draw(t, "jobs") {
			text, length := anyTrace(t)
			traces, computing = append(traces, text), computing+length
		}
		cpus := rapid.IntRange(1, 3).Draw(t, "cpus")
		config := star(t, 6/cpus, cpus)
		config.Policy = must(policy.Lookup(rapid.SampledFrom(policy.Names()).Draw(t, "policy")))(t)
		config.Queue.Queue = rapid.SampledFrom([]coscheduler.Queue{coscheduler.EASY, coscheduler.Gang, coscheduler.Default}).Draw(t, "queue")
		config.Queue.Slice, config.Load = ms, rapid.SampledFrom([]float64{0, 0.4, 1}).Draw(t, "load")
		config.ContextSwitch = rapid.SampledFrom([]time.Duration{0, 20 * us, 700 * us}).Draw(t, "switch")
		config.Buses = rapid.Ptr(rapid.IntRange(0, 2), true).Draw(t, "buses")
		config.Collectives = simulator.Stages(rapid.IntRange(0, 1).Draw(t, "collectives"))
		if config.Buffers = rapid.SampledFrom([]simulator.Buffers{"", simulator.Divided}).Draw(t, "buffers"); config.Buffers != "" && config.Policy.TakesTurns {
			config.Buffers = simulator.Switched
		}
		first := run(t, config, traces...)

		var computed time.Duration
		busyUntil := map[[2]int]time.Duration{}
		config.Observe = func(span simulator.Span) {
			cpu, job := [2]int{span.Node, span.CPU}, first.Jobs[span.Job]
			if span.Start < busyUntil[cpu] || span.Activity != simulator.Background && (span.Start < job.Start || span.End > job.End) {
				t.Fatalf("%+v overlaps another span, or lies outside %+v", span, job)
			}
			if busyUntil[cpu] = span.End; span.Activity == simulator.Computing {
				computed += span.End - span.Start
			}
		}
		if diff := cmp.Diff(first, run(t, config, traces...)); diff != "" || computed != computing {
			t.Fatalf("%v of %v were computed, and a second run differs by %s", computed, computing, diff)
		}
	})
}
