package simulations

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/simulations/study"
	"github.com/huddle-sched/huddle/server/store"
)

// timeLimit keeps one study from holding up all the others.
var timeLimit = 30 * time.Minute

const (
	// maxReportedJobs bounds a stored report.
	maxReportedJobs = 250_000
	// progressStep is the least progress that is worth telling.
	progressStep = 0.01
)

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if !s.runNext(ctx) {
			select {
			case <-s.wake:
			case <-ctx.Done():
			}
		}
	}
}

// runNext reports whether any simulation was waiting.
func (s *Service) runNext(ctx context.Context) bool {
	running, stop := context.WithCancel(ctx)
	defer stop()
	e, next := s.take(stop)
	if e == nil {
		return false
	}
	outcome, reason := client.Succeeded, ""
	report, err := s.simulate(running, e, next)
	if err != nil {
		outcome, reason = client.Failed, err.Error()
	}
	if ctx.Err() != nil {
		return true
	}
	if err := s.end(e, outcome, reason, report); err != nil {
		s.log.Error("a simulation's result is lost", "simulation", e.Answer.ID, "cause", err)
		s.change(func() {
			e.task, e.Answer.State, e.Answer.Reason = nil, client.Failed, "its result could not be stored: "+err.Error()
		})
	}
	return true
}

// take marks the oldest waiting simulation as running.
func (s *Service) take(stop context.CancelFunc) (e *entry, next *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.all, func(e *entry) bool { return e.task != nil })
	if i < 0 {
		return nil, nil
	}
	e = s.all[i]
	e.Answer.State, e.stop = client.Running, stop
	s.live.Signal("simulations")
	return e, e.task
}

// simulate returns the report packed, so that the committer has little to write.
func (s *Service) simulate(ctx context.Context, e *entry, t *task) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	planned, err := study.Parse(t.request, t.inputs)
	if err != nil {
		return nil, err
	}
	told := 0.0
	report, err := planned.Run(ctx, study.Options{Workers: 1, MostJobs: maxReportedJobs, Progress: func(done float64) {
		if done >= told+progressStep && ctx.Err() == nil {
			told = done
			s.change(func() { e.Answer.Progress = done })
		}
	}})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the server allows a simulation %v: run huddle simulate on your own machine", timeLimit)
	} else if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	err = errors.Join(json.NewEncoder(compressor).Encode(report), compressor.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte) (report *client.SimulationReport, err error) {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = jsonv2.UnmarshalRead(text, &report)
	}
	return report, err
}

// end gives a simulation its final state, unless it has one, and forgets the oldest that have ended.
func (s *Service) end(e *entry, outcome client.JobState, reason string, report []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	ended, remembered := e.Simulation, s.rememberedAfter(e)
	s.mu.Unlock()
	if ended.Answer.State.IsFinal() {
		return nil
	}
	if ended.Answer.State, ended.Answer.Reason, ended.Answer.EndedAt = outcome, reason, client.Now(); outcome == client.Succeeded {
		ended.Answer.Progress = 1
	}
	var ids []string
	for _, other := range remembered {
		ids = append(ids, other.Answer.ID)
	}
	if err := s.live.Commit(store.PutSimulation(ended, report), store.KeepSimulations(ids)); err != nil {
		return err
	}
	s.change(func() {
		if e.Answer, e.task, s.all = ended.Answer, nil, remembered; e.stop != nil {
			e.stop()
		}
	})
	return nil
}

// rememberedAfter lists the simulations that are left once one more has ended.
func (s *Service) rememberedAfter(ending *entry) (remembered []*entry) {
	room := kept - 1
	for _, e := range slices.Backward(s.all) {
		if e.task == nil && e != ending {
			if room--; room < 0 {
				continue
			}
		}
		remembered = append(remembered, e)
	}
	slices.Reverse(remembered)
	return remembered
}
