//go:build linux

package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/bench/internal/workloads"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

// simulating returns the ways to run a study whose input is a file's text. The page draws one that has already run.
func (s *stage) simulating(flag, text string, request client.SimulationRequest) (ways, error) {
	done, err := scene.Simulate(s.ctx, s.API, request)
	return ways{
		library: func() error {
			planned, err := study.Parse(request, study.Inputs{})
			if err != nil {
				return err
			}
			return ignore(planned.Run(s.ctx, study.Options{Workers: runtime.GOMAXPROCS(0)}))
		},
		command: "simulate " + flag + " input.txt",
		rest:    func() error { return ignore(scene.Simulate(s.ctx, s.API, request)) },
		page:    "simulations/" + done.ID,
	}, errors.Join(err, s.save("input.txt", text))
}

func simulateWideJobs(s *stage, jobs int) (ways, error) {
	const processors, load = 256, 0.8
	return s.simulatingLog(workloads.Generate(s.random(), jobs, processors, processors, load))
}

// simulateSmallJobs saturates the machine, so the number of running jobs grows with it.
func simulateSmallJobs(s *stage, jobs int) (ways, error) {
	const widest, load = 8, 1.1
	return s.simulatingLog(workloads.Generate(s.random(), jobs, len(s.tree.Nodes), widest, load))
}

func (s *stage) simulatingLog(log batch.Workload) (ways, error) {
	text := fmt.Appendf(nil, "; MaxProcs: %d\n", log.Processors)
	for _, job := range log.Jobs {
		text = fmt.Appendf(text, "%s %.0f -1 %.0f %d -1 -1 %[4]d %.0f -1 1 1 1 -1 -1 -1 -1 -1\n", job.ID, job.Submit.Seconds(), job.Run.Seconds(), job.Processors, job.Estimate.Seconds())
	}
	return s.simulating("--workload", string(text), client.SimulationRequest{Workload: string(text)})
}

// simulateTrace has each rank compute for about a millisecond, and then pass a message round a ring.
func simulateTrace(s *stage, ranks int) (ways, error) {
	const steps, flops, bytes = 200, 1_000_000, 100_000
	var text []byte
	random := s.random()
	for rank := range ranks {
		for range steps {
			text = fmt.Appendf(text, "%d compute %d\n%[1]d irecv %[3]d 0 %[5]d\n%[1]d isend %[4]d 0 %[5]d\n%[1]d waitall\n",
				rank, flops+random.IntN(flops/10), (rank+ranks-1)%ranks, (rank+1)%ranks, bytes)
		}
	}
	return s.simulating("--trace", string(text), client.SimulationRequest{Trace: []client.TraceFile{{Text: string(text)}}})
}
