//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/internal/puppet"
	"github.com/huddle-sched/huddle/server"
	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	queuedPerNode = 100
	runningJobs   = 12
	// peersPerNode makes a transfer of 100,000 pairs at 1,024 nodes.
	peersPerNode = 100
	callsAtOnce  = 64
	pollPause    = 100 * time.Millisecond
)

type view struct{ name, route string }

// withBusyCluster runs a real server whose nodes are puppets, and gives every view much to show.
func withBusyCluster(ctx context.Context, nodes int, use func(address, token string, views []view) error) (err error) {
	running, err := demo.Start(ctx, cluster.Cluster{}, slog.New(slog.DiscardHandler), func(config *server.Config) { config.ProbeMode = client.ProbePaused })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Stop()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	network, api := webtest.Tree(nodes), running.Client
	if _, err := api.Declare(ctx, network); err != nil {
		return err
	}
	if err := each(nodes, func(i int) error {
		_, err := puppet.Work(ctx, running.Server.JoinToken, network.Nodes[i])
		return err
	}); err != nil {
		return err
	}
	transfer, err := api.SubmitTransfer(ctx, shuffle(network))
	if err != nil {
		return err
	}
	simulation, err := simulate(ctx, api)
	if err != nil {
		return err
	}
	cpus := nodes * network.Nodes[0].CPUs
	job, err := fillQueue(ctx, api, cpus, nodes*queuedPerNode)
	if err != nil {
		return err
	}
	return use(running.Server.URL, running.Server.AdminToken, []view{
		{"Overview", "overview"}, {"Network", "network"}, {"A node", "network/n1"}, {"Nodes", "nodes"}, {"Place", "place"},
		{"A placement, search included", fmt.Sprintf("place?source=ring&ranks=%d&placed=1", cpus/8)},
		{"Jobs", "jobs"}, {"A job", "jobs/" + job.ID},
		{"Transfers", "transfers"}, {"A transfer to up to 100 peers a node", "transfers/" + transfer.ID},
		{"Simulations", "simulations"}, {"A simulation", "simulations/" + simulation.ID}, {"API", "api"},
	})
}

func each(count int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func shuffle(network cluster.Cluster) client.TransferRequest {
	request := client.TransferRequest{BandwidthMbps: 10_000}
	for i, node := range network.Nodes {
		for step := 1; step <= min(peersPerNode, len(network.Nodes)-1); step++ {
			request.Transfers = append(request.Transfers, client.TransferRow{Src: node.Name, Dst: network.Nodes[(i+step)%len(network.Nodes)].Name, Bytes: 1 << 20})
		}
	}
	return request
}

func simulate(ctx context.Context, api *client.Client) (client.Simulation, error) {
	study, err := api.Simulate(ctx, client.SimulationRequest{Pattern: []string{"ring"}, Copies: 4, Cosched: []string{"gang", "local", "sb"}, Level: []int{1, 2, 4}})
	for ; err == nil && !study.State.IsFinal(); study, err = api.Simulation(ctx, study.ID) {
		time.Sleep(pollPause)
	}
	return study, err
}

// fillQueue starts jobs on three quarters of the CPUs, which leaves room for a placement, and queues others that need them all.
// It returns a job that runs.
func fillQueue(ctx context.Context, api *client.Client, cpus, queued int) (job client.Job, err error) {
	request := client.JobRequest{Command: []string{"work"}, TimeLimit: "1h", PlacementRequest: client.PlacementRequest{Ranks: 3 * cpus / 4 / runningJobs}}
	for range runningJobs {
		if job, err = api.Submit(ctx, request); err != nil {
			return job, err
		}
	}
	for ; err == nil && job.State == client.Queued; job, err = api.Job(ctx, job.ID) {
		time.Sleep(pollPause)
	}
	request.Ranks, request.Exclusive = cpus, true
	return job, errors.Join(err, each(queued, func(int) error {
		_, err := api.Submit(ctx, request)
		return err
	}))
}
