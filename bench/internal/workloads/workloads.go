// Package workloads generates logs of batch jobs.
package workloads

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
)

const shortest, longest, worstEstimate = 10 * time.Second, 12 * time.Hour, 10

// Generate makes jobs of up to widest processors that arrive at random and offer a load. Sizes and run times are even
// on a log scale, and estimates are up to ten times too long.
func Generate(random *rand.Rand, jobs, processors, widest int, load float64) batch.Workload {
	upTo := func(most float64) float64 { return math.Pow(most, random.Float64()) }
	workload, work := batch.Workload{Processors: processors, Jobs: make([]batch.Job, jobs)}, 0.0
	for i := range workload.Jobs {
		job := &workload.Jobs[i]
		job.ID, job.Processors = strconv.Itoa(i+1), int(math.Round(upTo(float64(widest))))
		job.Run = time.Duration(float64(shortest) * upTo(float64(longest/shortest)))
		job.Estimate = time.Duration(float64(job.Run) * upTo(worstEstimate))
		work += float64(job.Run) * float64(job.Processors)
	}
	gap := work / float64(jobs) / float64(processors) / load
	for i := 1; i < jobs; i++ {
		workload.Jobs[i].Submit = workload.Jobs[i-1].Submit + time.Duration(gap*random.ExpFloat64())
	}
	return workload
}
