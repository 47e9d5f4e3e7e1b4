package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/bench/internal/workloads"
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

// generate makes jobs of up to widest processors that offer a load.
func generate(jobs, processors, widest int, load float64) sample {
	name := fmt.Sprintf("generated, %d processors, load %v", processors, load)
	if widest < processors {
		name += fmt.Sprintf(", jobs of up to %d", widest)
	}
	return sample{name, workloads.Generate(rand.New(rand.NewPCG(1, uint64(processors))), jobs, processors, widest, load), 1}
}
