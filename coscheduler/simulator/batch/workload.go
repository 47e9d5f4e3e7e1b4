package batch

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// The bounds of a workload.
const (
	MaxJobs       = 10_000_000
	MaxProcessors = 1 << 20
	// MaxTime bounds a job's arrival, run time and estimate. It leaves room for arrivals that count from 1970.
	MaxTime = 100 * 365 * 24 * time.Hour
)

// Job is one job of a log.
type Job struct {
	ID string
	// Run is how long the job takes alone. It is cut off at Estimate, its time limit, unless that is zero.
	Submit, Run, Estimate time.Duration
	Processors            int
	Priority              int
}

func (j *Job) length() time.Duration {
	if j.Estimate > 0 {
		return min(j.Run, j.Estimate)
	}
	return j.Run
}

// Workload is a machine of interchangeable processors, and the jobs that arrive at it.
type Workload struct {
	Processors int
	Jobs       []Job
	// Skipped counts the jobs of the log that never ran, or are larger than the machine.
	Skipped int
}

// Compressed returns the workload with each arrival time multiplied by factor, and rounded down to a second.
// A factor below 1 raises the load.
func (w Workload) Compressed(factor float64) (Workload, error) {
	if !(factor > 0) {
		return Workload{}, fmt.Errorf("arrival times must be multiplied by more than zero, not by %v", factor)
	}
	w.Jobs = slices.Clone(w.Jobs)
	for i := range w.Jobs {
		seconds := w.Jobs[i].Submit.Seconds() * factor
		if !(seconds <= MaxTime.Seconds()) {
			return Workload{}, fmt.Errorf("arrival times multiplied by %v would be over 100 years", factor)
		}
		w.Jobs[i].Submit = time.Duration(seconds) * time.Second
	}
	return w, nil
}

// Check says why the workload cannot be run, if it cannot.
func (w Workload) Check() error {
	switch {
	case len(w.Jobs) == 0:
		return errors.New("the workload has no job that ran")
	case len(w.Jobs) > MaxJobs:
		return fmt.Errorf("the workload has more than %d jobs", MaxJobs)
	case w.Processors < 1 || w.Processors > MaxProcessors:
		return fmt.Errorf("the machine must have from 1 to %d processors, not %d", MaxProcessors, w.Processors)
	}
	for _, job := range w.Jobs {
		if job.Processors < 1 || job.Processors > w.Processors {
			return fmt.Errorf("job %q must have from 1 to the machine's %d processors, not %d", job.ID, w.Processors, job.Processors)
		}
		if job.Run <= 0 || min(job.Submit, job.Estimate) < 0 || max(job.Submit, job.Run, job.Estimate) > MaxTime {
			return fmt.Errorf("job %q must have a run time, and no time that is negative or over 100 years", job.ID)
		}
	}
	return nil
}
