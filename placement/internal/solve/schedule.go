package solve

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/placement/internal/anneal"
)

// fixedStreams is the fewest searches side by side when the work is fixed.
const fixedStreams = 2

// schedule shares out the search: a fixed amount of work, or the time left of a budget.
type schedule struct {
	ctx context.Context
	// budget is nil for fixed work.
	budget *Budget
	// left is the work that remains, in about nanoseconds of one core. Under a budget it is an estimate.
	left int64
	// streams is the fewest tasks that use every core, as far as that may shape the answer.
	streams int
}

func newSchedule(ctx context.Context, budget *Budget, fixedWork int64) *schedule {
	if budget == nil || budget.Limit == 0 {
		return &schedule{ctx: ctx, left: fixedWork, streams: fixedStreams}
	}
	cores := runtime.GOMAXPROCS(0)
	const longest = 24 * time.Hour // keeps the estimate from overflowing
	return &schedule{ctx: ctx, budget: budget, left: int64(min(budget.Limit-budget.Elapsed(), longest)) * int64(cores), streams: cores}
}

// stage spends a share of what is left on tasks, which run on all cores and each
// get an equal part. Under a budget, tasks that find the stage's time gone are skipped.
func (s *schedule) stage(share float64, tasks int, run func(task int, pace anneal.Pace)) {
	work := int64(float64(s.left) * share)
	s.left -= work
	var end time.Duration
	if s.budget != nil {
		now := s.budget.Elapsed()
		end = now + time.Duration(float64(s.budget.Limit-now)*share)
	}
	workers := min(runtime.GOMAXPROCS(0), tasks)
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for task := int(next.Add(1) - 1); task < tasks && s.ctx.Err() == nil; task = int(next.Add(1) - 1) {
				progress := func(done int64) float64 { return float64(done) * float64(tasks) / float64(max(work, 1)) }
				if s.budget != nil {
					start, waves := s.budget.Elapsed(), (tasks-task+workers-1)/workers
					if start >= end {
						return
					}
					progress = func(int64) float64 { return float64(s.budget.Elapsed()-start) * float64(waves) / float64(end-start) }
				}
				run(task, func(done int64) float64 {
					if s.ctx.Err() != nil {
						return 1
					}
					return progress(done)
				})
			}
		})
	}
	group.Wait()
}
