package study

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// slowdownBound is the least that a job's time alone counts for in its bounded slowdown, in seconds.
const slowdownBound = 10

func (s *Study) runTraces(ctx context.Context, run settings, alone *aloneTimes, progress func(float64), observe func(simulator.Span)) (result client.SimulationResult, err error) {
	config := s.base
	config.Queue, config.Load, config.Bandwidth, config.Buses = queueOf(run), run.Load, run.Bandwidth, run.Buses
	config.Buffers = simulator.Buffers(run.Buffers)
	if config.Policy, err = policy.Lookup(run.Cosched); err != nil {
		return result, err
	}
	// The queue gets perfect estimates. A job that has all to itself is its own measure.
	jobs, isAlone := slices.Clone(s.jobs), len(s.jobs) == 1 && run.Load == 0 && run.Buffers == ""
	for i := 0; i < len(jobs) && !isAlone; i++ {
		if jobs[i].Estimate, err = alone.of(ctx, jobs[i].Trace, config); err != nil {
			return result, err
		}
	}
	config.Progress, config.Observe = progress, observe
	ran, err := simulator.Run(ctx, jobs, config)
	if err != nil {
		return result, err
	}
	if isAlone {
		jobs[0].Estimate = ran.Makespan
	}
	return summarise(run, jobs, ran), nil
}

func summarise(run settings, jobs []simulator.Job, ran simulator.Result) client.SimulationResult {
	cpu := &client.CPUShares{
		Computing: ran.Shares[simulator.Computing], Spinning: ran.Shares[simulator.Spinning],
		Switching: ran.Shares[simulator.Switching], Background: ran.Shares[simulator.Background],
	}
	cpu.Idle = max(0, 1-cpu.Computing-cpu.Spinning-cpu.Switching-cpu.Background)
	result := client.SimulationResult{SimulationSettings: run, Makespan: ran.Makespan.Seconds(), Utilisation: cpu.Computing, CPU: cpu}
	for i, job := range ran.Jobs {
		result.Jobs = append(result.Jobs, outcome(jobs[i].Name, len(jobs[i].Trace.Ranks), 0, job.Start, job.End, jobs[i].Estimate))
		result.MaxWait = max(result.MaxWait, job.Start.Seconds())
	}
	if ran.Makespan > 0 {
		result.Throughput = float64(len(jobs)) / result.Makespan
	}
	result.MeanWait = meanOf(result.Jobs, func(job *client.SimulatedJob) float64 { return job.Wait })
	result.MeanResponse = meanOf(result.Jobs, func(job *client.SimulatedJob) float64 { return job.Response })
	result.MeanSlowdown = meanOf(result.Jobs, slowdown)
	result.MeanBoundedSlowdown = meanOf(result.Jobs, func(job *client.SimulatedJob) float64 {
		return max(1, job.Response/max(job.Alone, slowdownBound))
	})
	return result
}

// aloneTimes simulates each trace once on each platform, with no other job, no load and the whole buffer pool.
type aloneTimes struct{ known sync.Map }

func (a *aloneTimes) of(ctx context.Context, t *trace.Trace, config simulator.Config) (time.Duration, error) {
	config.Load, config.Policy, config.Queue.Queue = 0, policy.Gang, coscheduler.FCFS
	key := struct {
		trace      *trace.Trace
		bandwidth  cluster.Mbps
		buses      int
		hasCredits bool
	}{trace: t, bandwidth: config.Bandwidth, hasCredits: config.Buffers != ""}
	if config.Buses != nil {
		key.buses = *config.Buses
	}
	if key.hasCredits {
		config.Buffers = simulator.Divided
	}
	once, _ := a.known.LoadOrStore(key, sync.OnceValues(func() (time.Duration, error) {
		ran, err := simulator.Run(ctx, []simulator.Job{{Name: t.Name, Trace: t}}, config)
		return ran.Makespan, err
	}))
	return once.(func() (time.Duration, error))()
}
