package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/internal/table"
)

func (p *parser) readLog() {
	p.refuseIdle("applies only to traces and patterns: a log has no more than each job's size and run time", p.traceSettings()...)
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
	p.report.Workload = "a log of " + english.Plural(len(log.Jobs), "job", "")
	p.report.Platform = name + ": " + english.Plural(log.Processors, "CPU", "CPUs")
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
