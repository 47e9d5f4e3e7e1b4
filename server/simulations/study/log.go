package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/internal/table"
)

func (p *parser) readLog() {
	p.refuseTraceSettings()
	network, name := p.network()
	var log batch.Workload
	var err error
	field := "workload"
	switch {
	case p.inputs.Workload != nil:
		log = *p.inputs.Workload
	case p.request.History != "":
		log, field = fromHistory(p.inputs.History), "history"
	default:
		var text io.Reader
		if text, err = table.Text(strings.NewReader(p.request.Workload), maxFileBytes); err == nil {
			log, err = batch.ReadSWF(text)
		}
	}
	if p.refuse(field, err) {
		return
	}
	if network == nil {
		name = "the log's machine"
	} else {
		log = onMachine(log, (&simulator.Platform{Network: network}).CPUs())
	}
	if p.request.ArrivalScale != 0 {
		log, err = log.Compressed(p.request.ArrivalScale)
	}
	if p.refuse("arrival_scale", err) || p.refuse(field, log.Check()) {
		return
	}
	if log.Skipped > 0 {
		p.notef("jobs left out, which never ran or are larger than the machine: %d", log.Skipped)
	}
	p.log, p.switchCost = &log, p.duration("context_switch", p.request.ContextSwitch, batch.DefaultSwitchCost, 0)
	p.report.Workload = fmt.Sprintf("a log of %d jobs", len(log.Jobs))
	p.report.Platform = fmt.Sprintf("%s: %d CPUs", name, log.Processors)
}

// refuseTraceSettings keeps a setting that can have no effect from passing for one that has none.
func (p *parser) refuseTraceSettings() {
	r := p.request
	for _, setting := range []struct {
		field string
		isSet bool
	}{
		{"ranks", r.Ranks != 0}, {"steps", r.Steps != 0}, {"compute", r.Compute != ""}, {"copies", r.Copies != 0},
		{"dimemas", r.Dimemas != "" || p.inputs.Dimemas != nil}, {"latency", r.Latency != ""}, {"startup", r.Startup != ""},
		{"links", r.Links != 0}, {"speed", r.Speed != 0}, {"eager_limit", r.EagerLimit != ""}, {"quantum", r.Quantum != ""},
		{"place", r.Place}, {"pool", r.Pool != ""}, {"load", len(r.Load) > 0}, {"bandwidth_mbps", len(r.Bandwidth) > 0},
		{"buses", len(r.Buses) > 0}, {"buffers", len(r.Buffers) > 0},
	} {
		if setting.isSet {
			p.refuse(setting.field, errors.New("applies only to traces and patterns: a log has no more than each job's size and run time"))
		}
	}
}

// fromHistory has a machine as large as the largest job.
func fromHistory(jobs []client.Job) (log batch.Workload) {
	jobs = slices.SortedStableFunc(slices.Values(jobs), func(a, b client.Job) int { return a.SubmittedAt.Compare(b.SubmittedAt) })
	for _, job := range jobs {
		ran := cmp.Or(time.Duration(job.Ran*float64(time.Second)), job.EndedAt.Sub(job.StartedAt))
		if job.StartedAt.IsZero() || ran <= 0 {
			log.Skipped++
			continue
		}
		limit, _ := time.ParseDuration(job.TimeLimit) // no limit reads as zero
		processors := job.Ranks * max(job.PerRank.CPUs, 1)
		log.Processors = max(log.Processors, processors)
		log.Jobs = append(log.Jobs, batch.Job{
			ID: job.ID, Submit: job.SubmittedAt.Sub(jobs[0].SubmittedAt), Run: ran, Estimate: limit,
			Processors: processors, Priority: job.Priority,
		})
	}
	return log
}

func onMachine(log batch.Workload, processors int) batch.Workload {
	fitting := slices.DeleteFunc(slices.Clone(log.Jobs), func(job batch.Job) bool { return job.Processors > processors })
	return batch.Workload{Processors: processors, Jobs: fitting, Skipped: log.Skipped + len(log.Jobs) - len(fitting)}
}

func (s *Study) runLog(ctx context.Context, settings client.SimulationSettings, progress func(float64)) (client.SimulationResult, error) {
	config := batch.Config{Config: queueOf(settings), SwitchCost: s.switchCost}
	if config.Slots == 1 {
		config.SwitchCost = 0
	} else if settings.Cosched != policy.Gang.Name {
		return client.SimulationResult{}, fmt.Errorf("%w: a log has no messages, so its jobs share CPUs only as gangs", simulator.ErrUnworkable)
	}
	ran, err := batch.Run(ctx, *s.log, config, func(done, total int) { progress(float64(done) / float64(total)) })
	if err != nil {
		return client.SimulationResult{}, err
	}
	jobs := make([]client.SimulatedJob, len(ran.Jobs))
	for i, job := range ran.Jobs {
		logged := s.log.Jobs[i]
		jobs[i] = outcome(job.ID, job.Processors, job.Submit, job.Start, job.End, min(logged.Run, cmp.Or(logged.Estimate, logged.Run)))
	}
	return client.SimulationResult{
		SimulationSettings: settings, Makespan: ran.Makespan.Seconds(), Throughput: ran.Throughput, Utilisation: ran.Utilisation,
		MeanWait: ran.MeanWait.Seconds(), MaxWait: ran.LongestWait.Seconds(), MeanResponse: ran.MeanResponse.Seconds(),
		MeanBoundedSlowdown: ran.MeanBoundedSlowdown, MeanSlowdown: meanOf(jobs, slowdown), Jobs: jobs,
	}, nil
}

func queueOf(settings client.SimulationSettings) coscheduler.Config {
	return coscheduler.Config{
		Queue: coscheduler.Queue(settings.Queue), Slots: settings.Level, Slice: time.Duration(settings.Slice*float64(time.Second) + 0.5),
	}
}
