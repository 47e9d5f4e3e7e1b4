package batch

import "time"

// slowdownBound keeps the slowdown of very short jobs from swamping the mean.
const slowdownBound = 10 * time.Second

// Outcome is what became of one job.
type Outcome struct {
	ID                 string
	Processors         int
	Submit, Start, End time.Duration
	// BoundedSlowdown is the response time over the time that the job takes alone, or over 10 s if that is more. It is at least 1.
	BoundedSlowdown float64
}

// Result is what became of a workload.
type Result struct {
	// Makespan lasts from the first arrival to the last end.
	Makespan time.Duration
	// Throughput is in jobs a second. Utilisation is the part of the processors' time that went into the jobs' work.
	Throughput, Utilisation float64
	// A wait lasts from a job's arrival to its start, and a response to its end.
	MeanWait, MeanResponse, LongestWait time.Duration
	MeanBoundedSlowdown                 float64
	// Jobs are in the workload's order.
	Jobs []Outcome
}

func summarise(workload Workload, outcomes []Outcome) Result {
	result := Result{Jobs: outcomes}
	first, last := endOfTime, time.Duration(0)
	var waits, responses, slowdowns, work float64
	for i := range outcomes {
		job, length := &outcomes[i], workload.Jobs[i].length()
		job.BoundedSlowdown = max(1, float64(job.End-job.Submit)/float64(max(length, slowdownBound)))
		first, last = min(first, job.Submit), max(last, job.End)
		result.LongestWait = max(result.LongestWait, job.Start-job.Submit)
		waits += float64(job.Start - job.Submit)
		responses += float64(job.End - job.Submit)
		slowdowns += job.BoundedSlowdown
		work += float64(length) * float64(job.Processors)
	}
	count := float64(len(outcomes))
	result.Makespan = last - first
	result.Throughput = count / result.Makespan.Seconds()
	result.Utilisation = work / float64(result.Makespan) / float64(workload.Processors)
	result.MeanWait, result.MeanResponse = time.Duration(waits/count), time.Duration(responses/count)
	result.MeanBoundedSlowdown = slowdowns / count
	return result
}
