package study_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

// log has two processors. The second job waits for the first, and the third fits in before it.
const log = `"; MaxProcs: 2\n1 0 0 100 1 -1 -1 1 100\n2 0 0 50 2 -1 -1 2 50\n3 10 0 20 1 -1 -1 1 30"`

func parse(t *testing.T, body string, inputs study.Inputs) (*study.Study, error) {
	t.Helper()
	var request client.SimulationRequest
	if err := json.Unmarshal([]byte(body), &request); err != nil {
		t.Fatal(err)
	}
	return study.Parse(request, inputs)
}

func run(t *testing.T, body string, inputs study.Inputs, options study.Options) client.SimulationReport {
	t.Helper()
	planned, err := parse(t, body, inputs)
	if err != nil {
		t.Fatal(err)
	}
	report, err := planned.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestFiguresOfTwoJobsBackToBack(t *testing.T) {
	report := run(t, `{"trace": [{"name": "a", "text": "0 compute 3e10\n1 compute 1e10"}], "copies": 2, "queue": ["FCFS"], "context_switch": "0s"}`, study.Inputs{}, study.Options{})
	want := []client.SimulationResult{{
		SimulationSettings: client.SimulationSettings{Queue: "fcfs", Cosched: "gang", Level: 1, Slice: 0.05, Bandwidth: 1000},
		Makespan:           60, Throughput: 2.0 / 60, Utilisation: 2.0 / 3, MeanWait: 15, MaxWait: 30, MeanResponse: 45, MeanBoundedSlowdown: 1.5, MeanSlowdown: 1.5,
		CPU: &client.CPUShares{Computing: 2.0 / 3, Idle: 1.0 / 3},
		Jobs: []client.SimulatedJob{
			{Name: "a", Ranks: 2, End: 30, Response: 30, Alone: 30}, {Name: "a#2", Ranks: 2, Start: 30, End: 60, Wait: 30, Response: 60, Alone: 30}},
	}}
	if diff := cmp.Diff(want, report.Results, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestSweepsRunEachWorkableCombinationOnce(t *testing.T) {
	var progress []float64
	report := run(t, `{"pattern": ["ring:size=1KiB"], "ranks": 2, "steps": 2, "copies": 2,
		"queue": ["easy", "gang"], "level": [2, 3], "cosched": ["gang", "sb"], "buffers": ["switched"]}`,
		study.Inputs{}, study.Options{Workers: 3, Progress: func(done float64) { progress = append(progress, done) }})
	var got []string
	for _, result := range report.Results {
		got = append(got, study.Label(result.SimulationSettings, report.Varied))
	}
	want := []string{"queue easy, cosched gang, level 1", "queue gang, cosched gang, level 2", "queue gang, cosched gang, level 3"}
	if !slices.Equal(got, want) || len(report.Notes) != 3 || !strings.Contains(report.Notes[0], "cosched sb, level 1: no job can run") {
		t.Errorf("got %q, and the notes %q", got, report.Notes)
	}
	if !slices.IsSorted(progress) || progress[len(progress)-1] != 1 {
		t.Errorf("progress went %v", progress)
	}
}

func TestLogs(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ended := func(submitted, ran time.Duration, cpus int) client.Job {
		return client.Job{SubmittedAt: start.Add(submitted), StartedAt: start.Add(time.Hour), EndedAt: start.Add(2 * time.Hour),
			Ran: ran.Seconds(), TimeLimit: ran.String(), Ranks: 1, PerRank: client.Resources{CPUs: cpus}}
	}
	history := study.Inputs{History: []client.Job{ended(10*time.Second, 20*time.Second, 1), ended(0, 100*time.Second, 1), ended(0, 50*time.Second, 2), {SubmittedAt: start}}}
	const queues = `, "queue": ["fcfs", "easy"]}`
	for body, want := range map[string][]float64{
		`{"workload": ` + log + queues:                                                   {80, 100.0 / 3},
		`{"history": "1h"` + queues:                                                      {80, 100.0 / 3},
		`{"arrival_scale": 9, "workload": ` + log + queues:                               {160.0 / 3, 160.0 / 3},
		`{"cluster": {"nodes": [{"name": "a", "cpus": 1}]}, "workload": ` + log + queues: {45, 45},
	} {
		var waits []float64
		for _, result := range run(t, body, history, study.Options{}).Results {
			waits = append(waits, result.MeanWait)
		}
		if !cmp.Equal(want, waits, cmpopts.EquateApprox(1e-9, 0)) {
			t.Errorf("%s: the mean waits are %v, want %v", body, waits, want)
		}
	}
	report := run(t, `{"workload": `+log+queues, study.Inputs{}, study.Options{MostJobs: 5})
	if len(report.Results[0].Jobs) != 0 || report.Results[0].MeanWait != 80 || len(report.Notes) != 1 {
		t.Errorf("with too many jobs to list: %+v", report)
	}
}

func TestRefusalsNameTheField(t *testing.T) {
	for fields, want := range map[string]string{
		`"workload": "1 2"`:                  "workload: give only one",
		`"queue": ["sjf"]`:                   "queue: there is no queue",
		`"cosched": ["x"]`:                   `cosched: "x" is not a coscheduling policy`,
		`"level": [0]`:                       "level: must be from 1 to 16, not 0",
		`"load": [1.5]`:                      "load: must be from 0 to 1, not 1.5",
		`"bandwidth_mbps": [0]`:              "bandwidth_mbps: must be from",
		`"buses": [-1]`:                      "buses: must be from 0",
		`"slice": ["5"]`:                     `slice: "5" is not a duration`,
		`"speed": -2`:                        "speed: must be from",
		`"steps": -1`:                        "steps: must be from 1",
		`"copies": 2000`:                     "copies: must be from 1 to 1024",
		`"links": 2`:                         "links: counts only with buses",
		`"eager_limit": "big"`:               `eager_limit: "big" is not a size`,
		`"measured": true`:                   "cluster: the cluster as measured has no nodes",
		`"dimemas": "x"`:                     "dimemas: a Dimemas configuration needs",
		`"trace": [{"text": "/etc/passwd"}]`: "trace[0]: this is neither a Dimemas trace",
		`"trace": [{}]`:                      "trace[0]: give either",
		`"load": [` + strings.Repeat("0,", 1024) + `0]`: "load: a study has at most 1024 combinations",
	} {
		_, err := parse(t, `{"pattern": ["ring"], `+fields+`}`, study.Inputs{})
		if problem, ok := errors.AsType[*client.Problem](err); !ok || !problem.IsBadInput() || !strings.HasPrefix(problem.Detail, want) {
			t.Errorf("%.50s: got %v, want %s", fields, err, want)
		}
	}
	if _, err := parse(t, `{"load": [0.5], "workload": `+log+`}`, study.Inputs{}); err == nil || !strings.HasPrefix(err.Error(), "load: applies only to traces") {
		t.Errorf("load on a log: %v", err)
	}
}

func TestTimeline(t *testing.T) {
	for body, want := range map[string][]string{
		`{"trace": [{"name": "a\"b", "text": "0 compute 1500\n0 send 1 0 0\n0 compute 500\n1 recv 0 0 0"}]}`: {
			"queue default, cosched gang", "n0 CPU 0", `a"b computing 0+2`, "n1 CPU 0", `a"b spinning 0+51.5`},
		`{"queue": ["easy"], "workload": ` + log + `}`: {
			"queue easy, cosched gang", "jobs", "job 1 on 1 CPU 0+1e+08", "job 2 on 2 CPUs 1e+08+5e+07", "jobs", "job 3 on 1 CPU 1e+07+2e+07"},
	} {
		var timeline study.Timeline
		run(t, body, study.Inputs{}, study.Options{Timeline: &timeline})
		var text bytes.Buffer
		var file struct {
			TraceEvents []struct {
				Ph, Name string
				TS, Dur  float64
				Args     struct{ Name string }
			}
		}
		if err := errors.Join(timeline.Write(&text), json.Unmarshal(text.Bytes(), &file)); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, event := range file.TraceEvents {
			got = append(got, map[string]string{"M": event.Args.Name, "X": fmt.Sprint(event.Name, " ", event.TS, "+", event.Dur)}[event.Ph])
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
