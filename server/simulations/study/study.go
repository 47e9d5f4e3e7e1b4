// Package study translates between the REST API's simulation types and the simulators',
// for the server and for the offline command alike.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
	"github.com/huddle-sched/huddle/server/placer"
)

const (
	// longestSetting bounds every duration of a request but its history.
	longestSetting = 24 * time.Hour
	maxNameBytes   = 200
)

// Inputs are what the caller has read or looked up. Each stands in for the request's own.
type Inputs struct {
	Workload *batch.Workload
	// History is the jobs that the request's history asks for.
	History []client.Job
	Traces  []*trace.Trace
	Network *cluster.Network
	Dimemas *simulator.Platform
}

// Study is a checked request.
type Study struct {
	// A study has either a log or jobs.
	log        *batch.Workload
	switchCost time.Duration
	jobs       []simulator.Job
	base       simulator.Config

	runs   []client.SimulationSettings
	report client.SimulationReport
}

// Parse checks a request, and reads the files in it. The error is a *client.Problem that names the field.
func Parse(request client.SimulationRequest, inputs Inputs) (*Study, error) {
	p := &parser{request: request, inputs: inputs, Study: &Study{}}
	hasLog := request.Workload != "" || inputs.Workload != nil
	hasTraces := len(request.Trace)+len(inputs.Traces)+len(request.Pattern) > 0
	switch given := countTrue(hasLog, request.History != "", hasTraces); {
	case given == 0:
		p.refuse("workload", errors.New("give a workload, traces, patterns or a history"))
	case given > 1:
		p.refuse("workload", errors.New("give only one of a workload, a history, and traces and patterns"))
	case hasTraces:
		p.readJobs()
		p.readPlatform()
	default:
		p.readLog()
	}
	if len(request.Name) > maxNameBytes {
		p.refuse("name", fmt.Errorf("has at most %d bytes", maxNameBytes))
	}
	if p.err == nil {
		p.readSweeps()
	}
	return p.Study, p.err
}

// Workload says in words what the study runs.
func (s *Study) Workload() string { return s.report.Workload }

// parser keeps the first thing that is wrong with a request.
type parser struct {
	*Study
	request client.SimulationRequest
	inputs  Inputs
	err     error
}

// refuse reports whether anything is wrong so far.
func (p *parser) refuse(field string, err error) bool {
	if p.err == nil && err != nil {
		p.err = client.Invalid(field, err)
	}
	return p.err != nil
}

func (p *parser) notef(format string, args ...any) {
	p.report.Notes = append(p.report.Notes, fmt.Sprintf(format, args...))
}

func (p *parser) duration(field, text string, usual, least time.Duration) time.Duration {
	if text == "" {
		return usual
	}
	duration, err := placer.ParseDuration(field, text, least, longestSetting)
	p.err = cmp.Or(p.err, err)
	return duration
}

func (p *parser) size(field, text string, usual cluster.Bytes) cluster.Bytes {
	if text == "" {
		return usual
	}
	size, err := cluster.ParseBytes(text)
	p.refuse(field, err)
	return size
}

func within[T int | float64 | cluster.Mbps](p *parser, field string, value, least, most T) T {
	if value < least || value > most || math.IsNaN(float64(value)) {
		p.refuse(field, fmt.Errorf("must be from %v to %v, not %v", float64(least), float64(most), float64(value)))
		return least
	}
	return value
}

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}
