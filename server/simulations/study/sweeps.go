package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

const (
	maxRuns        = 1024
	leastBandwidth = cluster.Mbps(1e-3)
	mostBandwidth  = cluster.Mbps(1e10)
)

type settings = client.SimulationSettings

// readSweeps lists every combination of the request's lists, with the last list varying fastest.
func (p *parser) readSweeps() {
	r, shipped := p.request, coscheduler.DefaultConfig()
	first := settings{Queue: string(shipped.Queue), Cosched: policy.Gang.Name, Level: shipped.Slots, Slice: shipped.Slice.Seconds(), Buses: p.base.Buses}
	if p.log == nil {
		first.Bandwidth = p.base.FastestLink()
	}
	p.runs, p.report.Varied = []settings{first}, []string{}
	sweep(p, "queue", r.Queue, func(s *settings, name string) {
		queue, err := coscheduler.ParseQueue(name)
		p.refuse("queue", err)
		s.Queue = string(queue)
	})
	sweep(p, "cosched", r.Cosched, func(s *settings, name string) {
		if chosen, err := policy.Lookup(name); !p.refuse("cosched", err) {
			s.Cosched = chosen.Name
		}
	})
	sweep(p, "buffers", r.Buffers, func(s *settings, name string) {
		mode, err := simulator.ParseBuffers(name)
		p.refuse("buffers", err)
		s.Buffers = string(mode)
	})
	sweep(p, "level", r.Level, func(s *settings, level int) { s.Level = within(p, "level", level, 1, coscheduler.MaxSlots) })
	sweep(p, "slice", r.Slice, func(s *settings, slice string) {
		s.Slice = p.duration("slice", slice, shipped.Slice, coscheduler.MinSlice).Seconds()
	})
	sweep(p, "load", r.Load, func(s *settings, load float64) { s.Load = within(p, "load", load, 0, 1) })
	sweep(p, "bandwidth_mbps", r.Bandwidth, func(s *settings, bandwidth cluster.Mbps) {
		s.Bandwidth = within(p, "bandwidth_mbps", bandwidth, leastBandwidth, mostBandwidth)
	})
	sweep(p, "buses", r.Buses, func(s *settings, buses int) { s.Buses = new(within(p, "buses", buses, 0, maxLinks)) })

	seen := map[string]bool{}
	for i := range p.runs {
		run := &p.runs[i]
		if run.Level = simulator.Level(queueOf(*run)); p.log != nil && run.Level > 1 && p.switchCost.Seconds() >= run.Slice {
			p.refuse("slice", fmt.Errorf("must be longer than a switch, which costs %v", p.switchCost))
		}
	}
	p.runs = slices.DeleteFunc(p.runs, func(run settings) bool {
		label := Label(run, p.report.Varied)
		defer func() { seen[label] = true }()
		return seen[label]
	})
}

func sweep[T any](p *parser, field string, values []T, set func(*settings, T)) {
	if len(p.runs)*len(values) > maxRuns {
		p.refuse(field, fmt.Errorf("a study has at most %d combinations of settings", maxRuns))
	}
	if len(values) == 0 || p.err != nil {
		return
	}
	var runs []settings
	for _, run := range p.runs {
		for _, value := range values {
			set(&run, value)
			runs = append(runs, run)
		}
	}
	if p.runs = runs; len(values) > 1 {
		p.report.Varied = append(p.report.Varied, field)
	}
}

// SettingNames lists the settings of a run, by their JSON names.
var SettingNames = []string{"queue", "cosched", "buffers", "level", "slice", "load", "bandwidth_mbps", "buses"}

// Setting returns one of them as text, which is empty if the run does not have it.
func Setting(run client.SimulationSettings, name string) string {
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	texts := map[string]string{
		"queue": run.Queue, "cosched": run.Cosched, "buffers": run.Buffers,
		"level": strconv.Itoa(run.Level), "slice": number(run.Slice), "load": number(run.Load),
	}
	if run.Bandwidth > 0 {
		texts["bandwidth_mbps"] = number(float64(run.Bandwidth))
	}
	if run.Buses != nil {
		texts["buses"] = strconv.Itoa(*run.Buses)
	}
	return texts[name]
}

// Columns returns the settings that tell a study's runs apart, after the queue and the policy.
func Columns(varied []string) []string {
	return slices.DeleteFunc(slices.Clone(SettingNames), func(name string) bool {
		return name != "queue" && name != "cosched" && !slices.Contains(varied, name)
	})
}

// Label names a run among those of its study.
func Label(run client.SimulationSettings, varied []string) string {
	var parts []string
	for _, name := range Columns(varied) {
		parts = append(parts, name+" "+Setting(run, name))
	}
	return strings.Join(parts, ", ")
}
