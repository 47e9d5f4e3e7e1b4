// Package demo runs a whole cluster in one process: a server, its database,
// and real probes whose loopback links are slowed to a described network.
package demo

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe"
	"github.com/huddle-sched/huddle/server"
)

const discoveryPatience = time.Minute

// Network is the demo's: two racks of four, mixed up in name order, behind uplinks a quarter as fast as a host.
func Network() cluster.Cluster {
	network := emunet.Racks([]int{4, 4}, 400, 100, 3)
	for i := range network.Nodes {
		network.Nodes[i].CPUs = 4
	}
	return network
}

// Job is the demo's example.
var Job = client.PlacementRequest{Pattern: "ring", Ranks: 32}

// Cluster is a running demo.
type Cluster struct {
	Server *server.Server
	Client *client.Client
	Links  *emunet.Network

	nodes int
	// failed ends when a probe or the server does.
	failed context.Context
	stop   func() error
}

// Start starts a server and a probe for each node of a tree, in a temporary directory.
// adjust, if set, changes the server's settings.
func Start(ctx context.Context, network cluster.Cluster, log *slog.Logger, adjust func(*server.Config)) (_ *Cluster, err error) {
	c := &Cluster{nodes: len(network.Nodes)}
	if c.Links, err = emunet.New(network); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "huddle-demo-")
	if err != nil {
		return nil, err
	}
	config := server.DefaultConfig()
	config.DataDir, config.Throwaway, config.Listen, config.Port, config.Log = filepath.Join(dir, "server"), true, "127.0.0.1:0", 0, log
	if adjust != nil {
		adjust(&config)
	}
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	c.failed, c.stop = ctx, func() error {
		cancel()
		return errors.Join(group.Wait(), os.RemoveAll(dir))
	}
	if c.Server, err = server.Start(ctx, config); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	group.Go(c.Server.Wait)
	if c.Client, err = client.New(c.Server.AdminToken, c.Server.URL); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	for _, node := range network.Nodes {
		group.Go(func() error {
			return RunProbe(ctx, c.Server.JoinToken, node, c.Links, filepath.Join(dir, node.Name), log)
		})
	}
	return c, nil
}

// RunProbe runs the probe of one node of an emulated network until ctx ends.
func RunProbe(ctx context.Context, joinToken string, node cluster.Node, links *emunet.Network, dir string, log *slog.Logger) error {
	address, err := netip.ParseAddr(node.Address)
	if err != nil {
		return err
	}
	config := probe.DefaultConfig()
	config.JoinToken, config.Name, config.DataDir, config.Log = joinToken, node.Name, dir, log.With("probe", node.Name)
	config.Bind, config.Port, config.Dial = address, 0, links.Dialer(node.Name)
	config.CPUs, config.Labels = node.CPUs, node.Labels
	config.RunAs, config.Share = protocol.RunAsSelf, dir+"-share"
	if err := os.MkdirAll(config.Share, 0o755); err != nil {
		return err
	}
	return probe.Run(ctx, config)
}

// Discover waits until every node has its place, and returns the network that was found.
func (c *Cluster) Discover(progress func(client.Discovery)) (cluster.Cluster, error) {
	if err := c.Client.AwaitDiscovery(c.failed, c.nodes, discoveryPatience, progress); err != nil {
		return cluster.Cluster{}, err
	}
	return c.Client.Cluster(c.failed)
}

// Done is closed when the demo is told to stop, or a part of it fails.
func (c *Cluster) Done() <-chan struct{} { return c.failed.Done() }

// Stop ends every part and removes its files. It returns the failure of any part.
func (c *Cluster) Stop() error {
	c.Client.Close()
	return c.stop()
}
