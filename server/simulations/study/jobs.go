package study

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// The defaults of a generated job.
const (
	DefaultRanks   = 16
	DefaultSteps   = 100
	DefaultCompute = time.Millisecond
)

const (
	// maxFileBytes limits each file inside a request, unpacked. Its traces also share maxTraceBytes equally.
	maxFileBytes  = 64 << 20
	maxTraceBytes = 4 * maxFileBytes
	// maxSentOperations limits what a request's own traces and patterns hold in memory together.
	maxSentOperations = 1 << 23
	maxJobs           = 1024
	maxSteps          = 1_000_000
	maxRanksInAll     = 1 << 18
	// namedJobs is how many jobs the report's description names.
	namedJobs = 8
)

func (p *parser) readJobs() {
	r := p.request
	copies := within(p, "copies", cmp.Or(r.Copies, 1), 1, maxJobs)
	if len(r.Pattern) == 0 {
		p.refuseIdle("applies only to patterns: a trace has its own", p.patternSettings()...)
	}
	if r.ArrivalScale != 0 {
		p.refuse("arrival_scale", errors.New("applies only to a log: traces and patterns all arrive at once"))
	}
	if (len(p.inputs.Traces)+len(r.Trace)+len(r.Pattern))*copies > maxJobs {
		p.refuse("copies", fmt.Errorf("a study has at most %d traced or generated jobs", maxJobs))
	}
	traces := slices.Concat(p.inputs.Traces, p.sentTraces())
	var described []string
	ranks := 0
	for _, t := range traces {
		// Names come from files and patterns, and go into every result.
		t.Name = strings.ToValidUTF8(t.Name[:min(len(t.Name), maxNameBytes)], "")
		ranks += len(t.Ranks) * copies
		described = append(described, fmt.Sprintf("%s (%s)", t.Name, english.Plural(len(t.Ranks), "rank", "")))
		for _, note := range t.Notes {
			p.notef("%s: %s", t.Name, note)
		}
	}
	if ranks > maxRanksInAll {
		p.refuse("copies", fmt.Errorf("the jobs have %d ranks in all, and a study at most %d", ranks, maxRanksInAll))
	}
	if len(described) > namedJobs {
		described = append(described[:namedJobs], fmt.Sprint(len(described)-namedJobs, " more"))
	}
	if p.report.Workload = strings.Join(described, ", "); copies > 1 {
		p.report.Workload += fmt.Sprintf(", %d times", copies)
	}
	seen := map[string]int{}
	for _, t := range slices.Repeat(traces, copies) {
		job := simulator.Job{Name: t.Name, Trace: t}
		if seen[t.Name]++; seen[t.Name] > 1 {
			job.Name = fmt.Sprintf("%s#%d", t.Name, seen[t.Name])
		}
		p.jobs = append(p.jobs, job)
	}
}

// sentTraces reads the request's own traces, and generates its patterns.
func (p *parser) sentTraces() (traces []*trace.Trace) {
	held, heldRanks := int64(0), 0
	add := func(field string, t *trace.Trace, err error) {
		if p.refuse(field, err) {
			return
		}
		if traces, held = append(traces, t), held+t.Operations()/int64(t.Repeats); held > maxSentOperations {
			p.refuse(field, fmt.Errorf("a request's traces and patterns have at most %d events", maxSentOperations))
		} else if heldRanks += len(t.Ranks); heldRanks > maxRanksInAll {
			p.refuse(field, fmt.Errorf("the jobs of a study have at most %d ranks in all", maxRanksInAll))
		}
	}
	for i := 0; i < len(p.request.Trace) && p.err == nil; i++ {
		file, field := p.request.Trace[i], fmt.Sprintf("trace[%d]", i)
		if (file.Text == "") == (len(file.Data) == 0) {
			p.refuse(field, errors.New("give either its text or its data"))
		}
		t, err := trace.Read(bytes.NewReader(append([]byte(file.Text), file.Data...)), int64(min(maxFileBytes, maxTraceBytes/len(p.request.Trace))))
		if err == nil {
			t.Name = cmp.Or(file.Name, fmt.Sprint("trace ", i+1))
		}
		add(field, t, err)
	}
	ranks := within(p, "ranks", p.request.Ranks, 0, trace.MaxRanks)
	steps := within(p, "steps", cmp.Or(p.request.Steps, DefaultSteps), 1, maxSteps)
	compute := p.duration("compute", p.request.Compute, DefaultCompute, 0)
	for i := 0; i < len(p.request.Pattern) && p.err == nil; i++ {
		t, err := generate(p.request.Pattern[i], ranks, compute, steps)
		add("pattern", t, err)
	}
	return traces
}

func generate(pattern string, ranks int, compute time.Duration, steps int) (*trace.Trace, error) {
	size, err := traffic.PatternRanks(pattern, ranks)
	if err != nil && ranks == 0 {
		size, err = traffic.PatternRanks(pattern, DefaultRanks)
	}
	if err != nil || size > trace.MaxRanks {
		return nil, cmp.Or(err, fmt.Errorf("a simulated job has at most %d ranks", trace.MaxRanks))
	}
	matrix, err := traffic.FromPattern(pattern, size)
	if err != nil {
		return nil, err
	}
	return trace.Generate(pattern, matrix, compute, steps)
}
