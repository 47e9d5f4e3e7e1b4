//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/bench/internal/daemon"
	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/wait"
)

const discoveryPatience = 20 * time.Minute

// subject is the server under test.
type subject struct{ *daemon.Daemon }

// usage is the processor time of the server and of its database, and the server's memory.
type usage struct {
	at               time.Time
	server, database float64
	memory           cluster.Bytes
}

func (d *subject) usage() usage {
	u := usage{at: time.Now()}
	all, _ := procfs.AllProcs()
	postmaster := -1
	for _, process := range all {
		switch stat, _ := process.Stat(); {
		case stat.PID == d.Process.Process.Pid:
			u.server, u.memory = stat.CPUTime(), cluster.Bytes(stat.ResidentMemory())
		case stat.PPID == d.Process.Process.Pid:
			postmaster = stat.PID
		}
	}
	for _, process := range all {
		if stat, _ := process.Stat(); stat.PID == postmaster || stat.PPID == postmaster {
			u.database += stat.CPUTime()
		}
	}
	return u
}

// reportCost waits for the planted network to be discovered, and prints what that and the time after it cost the server.
func (d *subject) reportCost(ctx context.Context, title string, planted cluster.Cluster, began usage) error {
	var step string
	err := d.API.AwaitDiscovery(ctx, len(planted.Nodes), discoveryPatience, func(status client.Discovery) {
		if status.Step != step {
			step = status.Step
			fmt.Fprintf(os.Stderr, "%3.0f s: %d joined, %s\n", time.Since(began.at).Seconds(), status.Joined, step)
		}
		wait.For(ctx, time.Second)
	})
	if err != nil {
		return err
	}
	discovered := d.usage()
	wait.For(ctx, cmp.Or(*span, 90*time.Second))
	ended := d.usage()
	found, err := d.API.Cluster(ctx)
	if err != nil {
		return err
	}
	listed, err := d.API.Nodes(ctx)
	alive := 0
	for _, node := range listed {
		if node.State == client.Alive {
			alive++
		}
	}
	harness.Header(title, "phase", "seconds", "server, cores", "PostgreSQL, cores", "server memory")
	for _, phase := range []struct {
		name     string
		from, to usage
	}{{"joining and discovery", began, discovered}, {"afterwards", discovered, ended}} {
		seconds := phase.to.at.Sub(phase.from.at).Seconds()
		harness.Row(phase.name, fmt.Sprintf("%.0f", seconds), fmt.Sprintf("%.3f", (phase.to.server-phase.from.server)/seconds),
			fmt.Sprintf("%.3f", (phase.to.database-phase.from.database)/seconds), phase.to.memory.Rounded())
	}
	exact := slices.EqualFunc(lab.RacksIn(found), lab.RacksIn(planted), slices.Equal)
	fmt.Printf("\n%d of %d nodes are alive at the end; racks exact: %v\n", alive, len(planted.Nodes), exact)
	return err
}
