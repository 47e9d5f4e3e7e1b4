//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	deepQueue = 100_000
	// submission is wrk's script: the four-node job that Slurm's script submits.
	submission = `wrk.method = "POST"
wrk.body = [[{"command": ["true"], "name": "b", "ranks": 4, "ranks_per_node": 1, "time_limit": "10m", "chdir": "/", "env": {"PATH": "/bin"}}]]`
)

// benchSubmit submits jobs to runnable nodes as fast as wrk can, and then times scheduling passes over a deep queue.
func benchSubmit(ctx context.Context, d *subject) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	count := cmp.Or(*nodes, 1024)
	if err := d.joinWorkers(ctx, count); err != nil {
		return err
	}
	harness.Header(fmt.Sprintf("Submissions to %d runnable nodes, each committed before it is answered", count), "cluster", "connections", "a second", "median", "jobs stored")
	for _, trial := range []struct {
		cluster     string
		connections int
	}{{"idle at first", 8}, {"full", 8}, {"full", 32}} {
		rate, median, err := d.submitWithWrk(ctx, trial.connections)
		if err != nil {
			return err
		}
		harness.Row(trial.cluster, strconv.Itoa(trial.connections), rate, median, fmt.Sprint(d.metric(ctx, "huddle_jobs_submitted_total")))
	}
	if err := d.timePasses(ctx); err != nil {
		return err
	}
	stop()
	return runSlurm(context.WithoutCancel(ctx))
}

func (d *subject) joinWorkers(ctx context.Context, count int) error {
	planted := racksOf(count, 1000, 10_000)
	for i := range planted.Nodes {
		planted.Nodes[i].CPUs = 1
	}
	defer wait.For(ctx, 2*time.Second)
	return scene.Populate(ctx, d.API, d.JoinToken, planted, planted.Nodes)
}

func (d *subject) submitWithWrk(ctx context.Context, connections int) (rate, median string, err error) {
	script := filepath.Join(d.Dir, "submit.lua")
	if err := os.WriteFile(script, []byte(submission), 0o600); err != nil {
		return "", "", err
	}
	text, err := exec.CommandContext(ctx, "wrk", "--latency", "-t1", fmt.Sprint("-c", connections), "-d"+cmp.Or(*span, 5*time.Second).String(), "-s", script,
		"-H", "Authorization: Bearer "+d.AdminToken, d.URL+"/v1/jobs").CombinedOutput()
	figures := regexp.MustCompile(`(?s) 50% +(\S+).*Requests/sec: +(\d+)`).FindSubmatch(text)
	if err != nil || figures == nil || bytes.Contains(text, []byte("Non-2xx")) {
		return "", "", fmt.Errorf("wrk: %w\n%s", err, text)
	}
	return string(figures[2]), string(figures[1]), nil
}

// timePasses fills the queue with jobs of many sizes and limits, and then ends running jobs one by one.
func (d *subject) timePasses(ctx context.Context) error {
	var submissions errgroup.Group
	submissions.SetLimit(32)
	for range max(deepQueue/10, deepQueue-int(d.metric(ctx, `huddle_jobs{state="queued"}`))) {
		submissions.Go(func() error {
			_, err := d.API.Submit(ctx, client.JobRequest{Command: []string{"true"}, TimeLimit: fmt.Sprint(1+rand.IntN(600), "m"),
				PlacementRequest: client.PlacementRequest{Ranks: 1 + rand.IntN(256)}})
			return err
		})
	}
	if err := submissions.Wait(); err != nil {
		return err
	}
	running, err := d.API.Jobs(ctx, "running", "", 50)
	var passes []float64
	for _, job := range running.Jobs {
		started := d.metric(ctx, "huddle_jobs_started_total")
		if _, err := d.API.Cancel(ctx, job.ID); err != nil {
			return err
		}
		longest := 0.0
		_ = lab.Await(200*time.Millisecond, func() error { // The job's CPUs may be kept for the head.
			if longest = max(longest, d.metric(ctx, "huddle_scheduling_pass_seconds")); d.metric(ctx, "huddle_jobs_started_total") == started {
				return os.ErrDeadlineExceeded
			}
			return nil
		})
		passes = append(passes, longest*1000)
	}
	slices.Sort(passes)
	fmt.Printf("\nWith %.0f jobs queued and %.0f running, a pass after a job's end took %.1f ms (median of %d), and at most %.1f ms. The server has %s.\n",
		d.metric(ctx, `huddle_jobs{state="queued"}`), d.metric(ctx, `huddle_jobs{state="running"}`), passes[len(passes)/2], len(passes), passes[len(passes)-1], d.usage().memory.Rounded())
	return err
}

func (d *subject) metric(ctx context.Context, series string) (value float64) {
	var text strings.Builder
	_ = d.API.Metrics(ctx, &text)
	_, rest, _ := strings.Cut(text.String(), "\n"+series+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
