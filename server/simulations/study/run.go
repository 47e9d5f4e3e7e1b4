package study

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

// Options say how to carry a study out.
type Options struct {
	// Workers is how many runs go on at once, and at least one.
	Workers int
	// Progress, if set, is told now and then what part of the study is done. Calls do not overlap.
	Progress func(float64)
	// Timeline, if set, is filled in.
	Timeline *Timeline
	// MostJobs, if set, leaves each job's figures out of a report that would have more than so many.
	MostJobs int
}

// Run simulates every combination of the settings, and notes those under which no job can run.
func (s *Study) Run(ctx context.Context, options Options) (client.SimulationReport, error) {
	report, jobs := s.report, len(s.jobs)
	if report.Notes = slices.Clone(report.Notes); s.log != nil {
		jobs = len(s.log.Jobs)
	}
	tooManyJobs := options.MostJobs > 0 && jobs*len(s.runs) > options.MostJobs
	if tooManyJobs {
		report.Notes = append(report.Notes, fmt.Sprintf("each job's figures are left out, since there would be more than %d", options.MostJobs))
	}
	results, failures := make([]client.SimulationResult, len(s.runs)), make([]error, len(s.runs))
	progress, alone := newProgress(len(s.runs), options.Progress), &aloneTimes{}
	options.Timeline.prepare(s)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(max(options.Workers, 1))
	for i, run := range s.runs {
		workers.Go(func() (err error) {
			// A fault in one simulation must not take down a server that is running jobs.
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("the simulator failed: %v\n%s", fault, debug.Stack())
				}
			}()
			if s.log != nil {
				results[i], failures[i] = s.runLog(ctx, run, progress.of(i))
				options.Timeline.addJobs(i, results[i].Jobs)
			} else {
				results[i], failures[i] = s.runTraces(ctx, run, alone, progress.of(i), options.Timeline.observer(i))
			}
			if progress.of(i)(1); tooManyJobs {
				results[i].Jobs = []client.SimulatedJob{}
			}
			if errors.Is(failures[i], simulator.ErrUnworkable) {
				return nil
			}
			return failures[i]
		})
	}
	if err := workers.Wait(); err != nil {
		return report, err
	}
	for i, failure := range failures {
		if failure == nil {
			report.Results = append(report.Results, results[i])
		} else {
			report.Notes = append(report.Notes, fmt.Sprintf("%s: %v", Label(s.runs[i], report.Varied), failure))
		}
	}
	if len(report.Results) == 0 {
		return report, client.NewProblem(http.StatusUnprocessableEntity, "%v", failures[0])
	}
	return report, nil
}

type progress struct {
	mu   sync.Mutex
	done []float64
	sum  float64
	tell func(float64)
}

func newProgress(runs int, tell func(float64)) *progress {
	return &progress{done: make([]float64, runs), tell: tell}
}

func (p *progress) of(run int) func(float64) {
	return func(done float64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.sum, p.done[run] = p.sum+done-p.done[run], done; p.tell != nil {
			p.tell(min(p.sum/float64(len(p.done)), 1))
		}
	}
}

func outcome(name string, ranks int, submit, start, end, alone time.Duration) client.SimulatedJob {
	return client.SimulatedJob{
		Name: name, Ranks: ranks, Submit: submit.Seconds(), Start: start.Seconds(), End: end.Seconds(),
		Wait: (start - submit).Seconds(), Response: (end - submit).Seconds(), Alone: alone.Seconds(),
	}
}

func slowdown(job *client.SimulatedJob) float64 {
	if job.Alone == 0 {
		return 1
	}
	return job.Response / job.Alone
}

func meanOf(jobs []client.SimulatedJob, figure func(*client.SimulatedJob) float64) (sum float64) {
	for i := range jobs {
		sum += figure(&jobs[i])
	}
	return sum / float64(len(jobs))
}
