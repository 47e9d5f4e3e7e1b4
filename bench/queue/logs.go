package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/internal/table"
)

const (
	kth   = "KTH"
	nasa  = "NASA"
	atlas = "Atlas"
)

var files = map[string]string{kth: "KTH-SP2-1996-2.swf.gz", nasa: "NASA-iPSC-1993-3.1-cln.swf.gz", atlas: "LLNL-Atlas-2006-2.1-cln.swf.gz"}

type logs struct {
	folder string
	byName map[string]batch.Workload
}

func readLogs(data string) (_ *logs, err error) {
	l := &logs{folder: data, byName: map[string]batch.Workload{}}
	if _, err := os.Stat(filepath.Join(data, "workloads")); err == nil {
		l.folder = filepath.Join(data, "workloads")
	}
	for name := range files {
		if l.byName[name], err = l.read(name); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *logs) read(name string) (workload batch.Workload, err error) {
	err = table.ReadFile(filepath.Join(l.folder, files[name]), func(file io.Reader) error {
		workload, err = batch.ReadSWF(file)
		return err
	})
	return workload, err
}

// sample is a workload with its arrival times multiplied by a factor.
type sample struct {
	name     string
	workload batch.Workload
	factor   float64
}

func (l *logs) sample(name string, factor float64) sample {
	return sample{name, l.byName[name], factor}
}

func (s sample) String() string {
	if s.factor == 1 {
		return s.name
	}
	return fmt.Sprintf("%s, arrivals x %v", s.name, s.factor)
}

func (s sample) run(queue coscheduler.Queue) (batch.Result, error) {
	workload, err := s.workload.Compressed(s.factor)
	if err != nil {
		return batch.Result{}, err
	}
	config := batch.DefaultConfig()
	config.Queue = queue
	return batch.Run(context.Background(), workload, config, nil)
}

// generate makes jobs that arrive at random and offer a load. Sizes and run times are even on a log scale, and
// estimates are up to ten times too long.
func generate(jobs, processors int, load float64) sample {
	const shortest, longest, worstEstimate = 10 * time.Second, 12 * time.Hour, 10
	random := rand.New(rand.NewPCG(1, uint64(processors)))
	upTo := func(most float64) float64 { return math.Pow(most, random.Float64()) }
	workload, work := batch.Workload{Processors: processors, Jobs: make([]batch.Job, jobs)}, 0.0
	for i := range workload.Jobs {
		job := &workload.Jobs[i]
		job.Processors = int(math.Round(upTo(float64(processors))))
		job.Run = time.Duration(float64(shortest) * upTo(float64(longest/shortest)))
		job.Estimate = time.Duration(float64(job.Run) * upTo(worstEstimate))
		work += float64(job.Run) * float64(job.Processors)
	}
	gap := work / float64(jobs) / float64(processors) / load
	for i := 1; i < jobs; i++ {
		workload.Jobs[i].Submit = workload.Jobs[i-1].Submit + time.Duration(gap*random.ExpFloat64())
	}
	return sample{fmt.Sprintf("generated, %d processors, load %v", processors, load), workload, 1}
}
