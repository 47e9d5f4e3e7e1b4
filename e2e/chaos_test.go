//go:build linux

package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/faults"
	"github.com/huddle-sched/huddle/internal/lab"
)

// bench/faults has the long run, with clock steps and lost nodes.
func TestAShortStormBreaksNoPromise(t *testing.T) {
	trial, err := faults.NewTrial(severalServers(t, 2, 3), 1)
	must(t, err)
	trial.Weather(faults.Storm{Faults: 12, Every: time.Second, Longest: 4 * time.Second})
	history := trial.History()
	for _, violation := range history.Violations() {
		t.Error(violation)
	}
	if len(history.Notes) == 0 {
		t.Fatal("no job ran")
	}

	// Damage that Huddle cannot undo must not get past the checker.
	_, err = trial.SQL(`DELETE FROM jobs WHERE answer->>'name' = '` + history.Notes[0].Name + `'`)
	must(t, err)
	if trial.Settle(); !strings.Contains(strings.Join(trial.History().Violations(), "\n"), "is lost") {
		t.Error("the checker missed a job that was deleted behind the server's back")
	}
}

func TestAFullDiskFailsNoJob(t *testing.T) {
	c := severalServers(t, 1, 1)
	node := c.Probes[0]
	submit := func(script string) string {
		job, err := c.API.Submit(t.Context(), client.JobRequest{Command: []string{"sh", "-c", script}, Chdir: c.Dir})
		must(t, err)
		return job.ID
	}
	running := submit("until [ -e stop ]; do sleep 0.1; done")
	awaitJob(t, c.API, running, "running", func(job client.Job) bool { return job.State == client.Running })
	var frees []func() error
	for _, d := range []*faults.Daemon{node, c.Servers[0]} {
		free, err := d.FillDisk()
		must(t, err)
		d.Kill()
		must(t, d.Start())
		frees = append(frees, free)
	}
	must(t, lab.Await(patience, c.Whole))
	waiting := submit("true")
	awaitJob(t, c.API, waiting, "put off", func(job client.Job) bool { return strings.Contains(job.Reason, "cannot start jobs") })
	must(t, c.Write("stop", nil))
	awaitJob(t, c.API, running, "done", hasSucceeded)
	for _, free := range frees {
		must(t, free())
	}
	awaitJob(t, c.API, waiting, "done", hasSucceeded)
}

func hasSucceeded(job client.Job) bool { return job.State == client.Succeeded }

// awaitJob fails at once if the job ends without meeting the condition.
func awaitJob(t *testing.T, api *client.Client, id, what string, meets func(client.Job) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for job, err := api.Job(ctx, id); !meets(job); job, err = api.Job(ctx, id) {
		if ctx.Err() != nil || err == nil && job.State.IsFinal() {
			t.Fatalf("job %s is not %s, but %s: %s (%v)", id, what, job.State, job.Reason, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
