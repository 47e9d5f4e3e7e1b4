//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	queuedPerNode = 100
	runningJobs   = 12
	// peersPerNode makes a transfer of 100,000 pairs at 1,024 nodes.
	peersPerNode = 100
)

type view struct{ name, route string }

// withBusyCluster runs a real server whose nodes are puppets, and gives every view much to show.
func withBusyCluster(ctx context.Context, nodes int, use func(address, token string, views []view) error) (err error) {
	running, err := demo.Start(ctx, cluster.Cluster{}, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Stop()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	network, api := webtest.Tree(nodes), running.Client
	if err := scene.Populate(ctx, api, running.Server.JoinToken, network, network.Nodes); err != nil {
		return err
	}
	transfer, err := api.SubmitTransfer(ctx, client.TransferRequest{BandwidthMbps: 10_000, Transfers: scene.Shuffle(network, peersPerNode, func() int64 { return 1 << 20 })})
	if err != nil {
		return err
	}
	simulation, err := scene.Simulate(ctx, api, client.SimulationRequest{Pattern: []string{"ring"}, Copies: 4, Cosched: []string{"gang", "local", "sb"}, Level: []int{1, 2, 4}})
	if err != nil {
		return err
	}
	cpus := nodes * network.Nodes[0].CPUs
	// A quarter of the CPUs is left for a placement.
	job, err := scene.Occupy(ctx, api, runningJobs, 3*cpus/4/runningJobs)
	if err := errors.Join(err, scene.Enqueue(ctx, api, nodes*queuedPerNode, cpus)); err != nil {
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
