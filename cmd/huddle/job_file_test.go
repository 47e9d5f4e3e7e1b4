package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/client"
)

func readJobWith(text string, arguments ...string) (run runFlags, err error) {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	run.register(flags)
	if err = flags.Parse(arguments); err == nil {
		err = run.readJob(text, flags)
	}
	return run, err
}

const exampleJob = `
# A comment.
name: 007
Ranks: 16
Time limit: 2h
cpus-per-rank: 2e0
mpi: yes
exclude: [n1, "n[3-4]"]
selector: {zone: east}
env: {STEPS: 010, DEBUG: no}
command: [lmp, -in, in.melt, 1.50]
`

func TestAJobFileGivesWhatItsFlagsWould(t *testing.T) {
	for _, text := range []string{exampleJob, "---" + strings.ReplaceAll(exampleJob, "\n", "\r\n") + "---\n"} {
		run, err := readJobWith(text, "--ranks", "8", "--env", "DEBUG=1")
		want := client.JobRequest{Name: "007", TimeLimit: "2h", MPI: true, Command: []string{"lmp", "-in", "in.melt", "1.50"}}
		if diff := cmp.Diff(want, run.job) + cmp.Diff([]string{"STEPS=010", "DEBUG=no", "DEBUG=1"}, run.env) + cmp.Diff([]string{"n1", "n[3-4]"}, run.exclude); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
		if run.request.Ranks != 8 || run.request.CPUsPerRank != 2 || !cmp.Equal(run.request.Selector, []string{"zone=east"}) {
			t.Errorf("%+v", run.request)
		}
	}
}

func TestAWrongJobFileNamesTheLineAndCause(t *testing.T) {
	aliasBomb := "command: [&a " + strings.Repeat("x", 4096) + strings.Repeat(", *a", 1024) + "]"
	for text, want := range map[string]string{
		"":                              "has fields",
		"env:\n\tA: b":                  "line 2 has a tab",
		"ranks:\u00a01\nmpi: true":      "line 1 has a tab",
		"- a":                           "has fields",
		"ranks: 1\nrank: 2":             "line 2: rank: there is no such field",
		"time_limit: 1h\ntime-limit: 2": "line 2: time-limit: is given twice",
		"resources: {cpus: 2}":          "resources: there is no such field",
		"ranks: many":                   `line 1: ranks: "many" is not a valid int`,
		"ranks: 010":                    "ambiguous",
		"ranks: [1, 2]":                 "takes one value",
		"command: [[a]]":                "list of values",
		aliasBomb:                       "aliases expand it past 4 MiB",
		"command: &a [*a]":              "list of values",
		"ranks: 1\n---\nranks: 2":       "second YAML document",
	} {
		if _, err := readJobWith(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzJobFile(f *testing.F) {
	f.Add(exampleJob)
	f.Fuzz(func(t *testing.T, text string) {
		first, firstErr := readJobWith(text)
		if second, secondErr := readJobWith(text + "\n"); firstErr == nil && secondErr == nil && first.request.Ranks != second.request.Ranks {
			t.Errorf("a last newline changes the ranks from %d to %d", first.request.Ranks, second.request.Ranks)
		}
	})
}
