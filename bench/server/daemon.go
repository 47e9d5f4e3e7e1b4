//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/server"
)

const (
	listen            = "127.76.0.1:7700"
	discoveryPatience = 20 * time.Minute
)

// daemon is the server under test.
type daemon struct {
	dir         string
	process     *exec.Cmd
	admin, join string
	api         *client.Client
}

func startDaemon(ctx context.Context) (_ *daemon, err error) {
	d := &daemon{}
	binary, err := lab.Build()
	if err != nil {
		return nil, err
	}
	if d.dir, err = os.MkdirTemp("", "huddle-bench"); err != nil {
		return nil, err
	}
	program := filepath.Join(d.dir, "huddle")
	if err := os.WriteFile(program, binary, 0o700); err != nil {
		return nil, err
	}
	d.process = exec.Command(program, "server", "--data-dir", d.dir, "--listen", listen)
	d.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	err = lab.Await(time.Minute, func() error {
		admin, _ := os.ReadFile(filepath.Join(d.dir, server.AdminTokenFile))
		join, _ := os.ReadFile(filepath.Join(d.dir, server.JoinTokenFile))
		d.admin, d.join = string(admin), string(join)
		if d.api, err = client.New(d.admin, "http://"+listen); err == nil {
			_, err = d.api.Discovery(ctx)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, d.stop())
	}
	return d, nil
}

func (d *daemon) stop() error {
	return errors.Join(d.process.Process.Signal(syscall.SIGTERM), d.process.Wait(), os.RemoveAll(d.dir))
}

// usage is the processor time of the server and of its database, and the server's memory.
type usage struct {
	at               time.Time
	server, database float64
	memory           cluster.Bytes
}

func (d *daemon) usage() usage {
	u := usage{at: time.Now()}
	all, _ := procfs.AllProcs()
	postmaster := -1
	for _, process := range all {
		switch stat, _ := process.Stat(); {
		case stat.PID == d.process.Process.Pid:
			u.server, u.memory = stat.CPUTime(), cluster.Bytes(stat.ResidentMemory())
		case stat.PPID == d.process.Process.Pid:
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
func (d *daemon) reportCost(ctx context.Context, title string, planted cluster.Cluster, began usage) error {
	var step string
	err := d.api.AwaitDiscovery(ctx, len(planted.Nodes), discoveryPatience, func(status client.Discovery) {
		if status.Step != step {
			step = status.Step
			fmt.Fprintf(os.Stderr, "%3.0f s: %d joined, %s\n", time.Since(began.at).Seconds(), status.Joined, step)
		}
		sleep(ctx, time.Second)
	})
	if err != nil {
		return err
	}
	discovered := d.usage()
	sleep(ctx, cmp.Or(*span, 90*time.Second))
	ended := d.usage()
	found, err := d.api.Cluster(ctx)
	if err != nil {
		return err
	}
	listed, err := d.api.Nodes(ctx)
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
