package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/hostlist"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

func showJobs(w io.Writer, list client.JobList) {
	if len(list.Jobs) == 0 {
		fmt.Fprintln(w, "There are no such jobs. Start one with `huddle run -- COMMAND`.")
		return
	}
	row(w, "ID", "NAME", "OWNER", "STATE", "RANKS", "SUBMITTED", "TOOK", "REASON")
	for _, job := range list.Jobs {
		row(w, job.ID, job.Name, job.Owner, job.State, job.Ranks, ago(job.SubmittedAt), cmp.Or(took(job), "-"), job.Reason)
	}
	if list.Next != "" {
		fmt.Fprintln(w, "There are more: raise --limit.")
	}
}

func took(job client.Job) string {
	if job.StartedAt.IsZero() {
		return ""
	}
	return seconds(max(cmp.Or(job.EndedAt, time.Now()).Sub(job.StartedAt), 0).Seconds())
}

func showJob(w io.Writer, job client.Job) {
	field := func(name, value string) {
		if value != "" {
			row(w, name, value)
		}
	}
	date := func(name string, at time.Time) {
		if !at.IsZero() {
			field(name, at.Local().Format(time.DateTime))
		}
	}
	field("Job", fmt.Sprintf("%s, %s, of %s", job.ID, job.Name, job.Owner))
	field("State", string(job.State))
	field("Reason", job.Reason)
	if job.ExitCode != nil {
		field("Status", fmt.Sprint(*job.ExitCode))
	}
	field("Command", launchfile.ShellJoin(job.Command))
	field("Ranks", fmt.Sprintf("%d, of %s each", job.Ranks, count(job.PerRank.CPUs, "CPU")))
	field("Time limit", job.TimeLimit)
	date("Submitted", job.SubmittedAt)
	date("Starts by", job.PromisedAt)
	date("Started", job.StartedAt)
	field("Took", took(job))
	field("Nodes", hostlist.Compress(slices.Compact(slices.SortedFunc(slices.Values(job.Hosts), cluster.CompareNames))))
	if placed := job.Placed; placed != nil && placed.By != "nothing" {
		by := map[string]string{"pattern": "its pattern", "traffic": "its traffic", "learned": "the traffic of an earlier run"}[placed.By]
		field("Placed by", fmt.Sprintf("%s: %s of communication, against %s in plain order", by, seconds(placed.Cost.Time), seconds(placed.Baseline.Time)))
	}
}

// showMatrix turns the matrix on its side, since there are more nodes than slots.
func showMatrix(w io.Writer, matrix client.Matrix) {
	if len(matrix.Slots) == 0 {
		fmt.Fprintf(w, "No job is running, and %d are queued.\n", matrix.Queued)
		return
	}
	header, cells := []any{"NODE", "CPUS"}, map[string][][]string{}
	for i, slot := range matrix.Slots {
		header = append(header, fmt.Sprintf("SLOT %d (%.0f %%)", i+1, 100*slot.Share))
		for _, job := range slot.Jobs {
			for node, cpus := range job.CPUs {
				if cells[node] == nil {
					cells[node] = make([][]string, len(matrix.Slots))
				}
				cell := fmt.Sprintf("%s×%d", job.ID, len(cpus))
				if job.Guest {
					cell = "(" + cell + ")"
				}
				cells[node][i] = append(cells[node][i], cell)
			}
		}
	}
	row(w, header...)
	for _, node := range matrix.Nodes {
		if line := []any{node.Name, node.CPUs}; cells[node.Name] != nil {
			for _, jobs := range cells[node.Name] {
				line = append(line, cmp.Or(strings.Join(jobs, " "), "-"))
			}
			row(w, line...)
		}
	}
	fmt.Fprintf(w, "Each entry is JOB×CPUS, in brackets if it is a guest. A turn lasts %s. %d running, %d queued.\n", matrix.Slice, matrix.Running, matrix.Queued)
}
