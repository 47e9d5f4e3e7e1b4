// Package batch replays logs of batch jobs through the server's own queue.
package batch

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/placement"
)

// DefaultSwitchCost is what a job loses each time it is thawed: the most that the probes' own switch is allowed to cost.
const DefaultSwitchCost = time.Millisecond

// reportEvery is the number of events between two looks at the context.
const reportEvery = 4096

// Config says how to replay a workload.
type Config struct {
	coscheduler.Config
	// SwitchCost is lost by a job at the start of each turn that follows one without it.
	SwitchCost time.Duration
}

// DefaultConfig returns the server's shipped settings, with DefaultSwitchCost.
func DefaultConfig() Config { return Config{coscheduler.DefaultConfig(), DefaultSwitchCost} }

// Check says what is wrong with the settings, if anything.
func (c Config) Check() error {
	if err := c.Config.Check(); err != nil {
		return err
	}
	if c.SwitchCost < 0 || c.SwitchCost >= c.Slice {
		return fmt.Errorf("a switch must cost from zero to less than the slice of %v, not %v", c.Slice, c.SwitchCost)
	}
	return nil
}

// machine is the placer of one node, which has all the processors. The scheduler tracks which are taken.
type machine struct{}

func (machine) Fits(job *coscheduler.Job, free []placement.Resources) bool {
	return job.PerRank.CPUs <= free[0].CPUs
}

func (machine) Place(*coscheduler.Job, []placement.Resources) []int { return []int{0} }

// replay is a simulation in progress. A job's ID in the scheduler is its index in the workload.
type replay struct {
	config    Config
	scheduler *coscheduler.Scheduler
	jobs      []Job
	outcomes  []Outcome
	now       time.Duration
	// arrivals are the jobs still to come, in order.
	arrivals []int
	// runners is by job.
	runners []runner
	ends    ends
}

// Run replays a workload. At each instant it applies all ends, then all arrivals, and then schedules.
// progress may be nil, and is told now and then how many jobs have ended.
func Run(ctx context.Context, workload Workload, config Config, progress func(done, total int)) (Result, error) {
	if err := cmp.Or(config.Check(), workload.Check()); err != nil {
		return Result{}, err
	}
	r := newReplay(workload, config)
	done, total := 0, len(workload.Jobs)
	if progress == nil {
		progress = func(int, int) {}
	}
	for event := 0; done < total; event++ {
		if event%reportEvery == 0 {
			if err := ctx.Err(); err != nil {
				return Result{}, err
			}
			progress(done, total)
		}
		if r.now = r.nextEvent(); r.now >= endOfTime {
			return Result{}, errors.New("the jobs would take more than 290 years: give them more processors")
		}
		done += r.finish()
		r.submit()
		r.schedule()
	}
	progress(done, total)
	return summarise(workload, r.outcomes), nil
}

func newReplay(workload Workload, config Config) *replay {
	r := &replay{
		config: config, scheduler: coscheduler.New(config.Config, machine{}), jobs: workload.Jobs,
		outcomes: make([]Outcome, len(workload.Jobs)), arrivals: make([]int, len(workload.Jobs)), runners: make([]runner, len(workload.Jobs)),
	}
	r.scheduler.SetNodes([]coscheduler.Node{{Capacity: placement.Resources{CPUs: workload.Processors}}})
	for i := range r.arrivals {
		r.arrivals[i] = i
	}
	slices.SortStableFunc(r.arrivals, func(a, b int) int { return cmp.Compare(r.jobs[a].Submit, r.jobs[b].Submit) })
	return r
}

const endOfTime time.Duration = math.MaxInt64

func (r *replay) nextEvent() time.Duration {
	next := endOfTime
	if len(r.arrivals) > 0 {
		next = r.jobs[r.arrivals[0]].Submit
	}
	if len(r.ends) > 0 {
		next = min(next, r.ends[0].end)
	}
	return next
}

func (r *replay) finish() (ended int) {
	for ; len(r.ends) > 0 && r.ends[0].end <= r.now; ended++ {
		job := heap.Pop(&r.ends).(*runner).job
		r.scheduler.Finish(r.now, job)
		r.outcomes[job].End = r.now
	}
	return ended
}

func (r *replay) submit() {
	for ; len(r.arrivals) > 0 && r.jobs[r.arrivals[0]].Submit <= r.now; r.arrivals = r.arrivals[1:] {
		job := &r.jobs[r.arrivals[0]]
		r.scheduler.Submit(coscheduler.Job{
			ID: coscheduler.JobID(r.arrivals[0]), Priority: job.Priority, Submitted: job.Submit,
			Ranks: 1, PerRank: placement.Resources{CPUs: job.Processors}, Limit: job.Estimate,
		})
	}
}

func (r *replay) schedule() {
	for again := true; again; {
		pass := r.scheduler.Schedule(r.now)
		for _, start := range pass.Starts {
			job := &r.jobs[start.ID]
			r.outcomes[start.ID] = Outcome{ID: job.ID, Processors: job.Processors, Submit: job.Submit, Start: r.now}
			running := &r.runners[start.ID]
			*running = runner{job: start.ID, pace: 1, end: r.now + min(job.length(), endOfTime-r.now)}
			heap.Push(&r.ends, running)
		}
		again = pass.Again
	}
	for job, rota := range r.scheduler.Retimed() {
		r.setPace(&r.runners[job], r.config.pace(rota))
	}
}
