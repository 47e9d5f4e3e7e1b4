// Package scene gives a server nodes, jobs, transfers and simulations, and looks at them through the dashboard.
package scene

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/puppet"
)

const (
	callsAtOnce = 32
	pollPause   = 2 * time.Millisecond
)

func each(count int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// Populate pauses probing, declares a network, and has puppets play some of its nodes until ctx ends.
func Populate(ctx context.Context, api *client.Client, joinToken string, network cluster.Cluster, played []cluster.Node) error {
	if _, err := api.SetProbeMode(ctx, client.ProbePaused); err != nil {
		return err
	}
	if _, err := api.Declare(ctx, network); err != nil {
		return err
	}
	return each(len(played), func(i int) error {
		_, err := puppet.Work(ctx, joinToken, played[i])
		return err
	})
}

func work(ranks int) client.JobRequest {
	return client.JobRequest{Command: []string{"sleep", "1h"}, TimeLimit: "1h", PlacementRequest: client.PlacementRequest{Ranks: ranks}}
}

// Occupy starts jobs of so many ranks each, and returns the last once it runs.
func Occupy(ctx context.Context, api *client.Client, jobs, ranks int) (job client.Job, err error) {
	for range jobs {
		if job, err = api.Submit(ctx, work(ranks)); err != nil {
			return job, err
		}
	}
	for ; err == nil && job.State == client.Queued; job, err = api.Job(ctx, job.ID) {
		time.Sleep(pollPause)
	}
	return job, err
}

// Enqueue submits jobs that need so many CPUs to themselves, over several connections.
func Enqueue(ctx context.Context, api *client.Client, jobs, cpus int) error {
	request := work(cpus)
	request.Exclusive = true
	return each(jobs, func(int) error {
		_, err := api.Submit(ctx, request)
		return err
	})
}

// Shuffle has each node send to so many of those after it.
func Shuffle(network cluster.Cluster, peers int, bytes func() int64) (rows []client.TransferRow) {
	for i, node := range network.Nodes {
		for step := 1; step <= min(peers, len(network.Nodes)-1); step++ {
			rows = append(rows, client.TransferRow{Src: node.Name, Dst: network.Nodes[(i+step)%len(network.Nodes)].Name, Bytes: bytes()})
		}
	}
	return rows
}

// Simulate returns a study once it has succeeded.
func Simulate(ctx context.Context, api *client.Client, request client.SimulationRequest) (client.Simulation, error) {
	study, err := api.Simulate(ctx, request)
	for ; err == nil && !study.State.IsFinal(); study, err = api.Simulation(ctx, study.ID) {
		time.Sleep(pollPause)
	}
	if study.State != client.Succeeded {
		err = errors.Join(err, fmt.Errorf("the simulation did not succeed: %s", study.Reason))
	}
	return study, err
}
