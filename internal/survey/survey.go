// Package survey measures a set of hosts once, with no server, database or root.
package survey

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/discovery"
)

// startsAtOnce stays under the limits of a login node and of a jump host.
const startsAtOnce = 32

// Config describes a survey.
type Config struct {
	Hosts []string
	// Rsh is the command that reaches a host. When empty, srun is used.
	Rsh []string
	// Program is the path of this binary on the hosts.
	Program     string
	DataNetwork string
	LatencyOnly bool
	// Budget and CrossZoneBudget are what each host may send.
	Budget, CrossZoneBudget cluster.Bytes
	// Tell is given each step and each warning.
	Tell func(string)
}

// Run returns the hosts, in their order, with the network between them.
func Run(ctx context.Context, config Config) (cluster.Cluster, error) {
	config.Tell("starting on the hosts")
	agents, err := config.startAgents(ctx)
	defer func() {
		var stopping sync.WaitGroup
		for _, agent := range agents {
			stopping.Go(agent.stop)
		}
		stopping.Wait()
	}()
	if err != nil {
		return cluster.Cluster{}, err
	}
	var nodes []cluster.Node
	for _, host := range config.Hosts {
		nodes = append(nodes, agents[host].hello.Node)
		for _, warning := range agents[host].hello.Warnings {
			config.Tell(host + ": " + warning)
		}
	}
	prober := &discovery.Prober{Budget: discovery.NewBudget(config.Budget, config.CrossZoneBudget, nil), Find: func(host string) (discovery.Agent, bool) {
		return discovery.Agent{Peer: protocol.Peer{ID: host, Address: agents[host].hello.TestAddress}, Call: agents[host].caller.Call}, true
	}}
	found, _, err := infer.NewMap().Discover(ctx, infer.Options{Prober: prober, Nodes: config.Hosts, LatencyOnly: config.LatencyOnly, Progress: config.Tell})
	if err != nil {
		return cluster.Cluster{}, err
	}
	if _, skipped := prober.Budget.Totals(); skipped > 0 {
		config.Tell("the budget ran out, so some links are assumed: raise --probe-budget or --cross-zone-budget")
	}
	described := found.Describe(nodes, time.Now())
	if len(nodes) > 1 && !slices.ContainsFunc(found.Record().Pings, func(pair cluster.Pair) bool { return pair.Latency >= 0 }) {
		return described, errors.New("no host could reach another over TCP: check the firewall, or choose another --data-network")
	}
	return described, nil
}

// startAgents returns those that did start even after an error, so that they can be stopped.
func (c Config) startAgents(ctx context.Context) (map[string]*remote, error) {
	var mu sync.Mutex
	agents, key := map[string]*remote{}, []byte(rand.Text())
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(startsAtOnce)
	for _, host := range c.Hosts {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			agent, err := c.startAgent(ctx, host, key)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				agents[host] = agent
			}
			return err
		})
	}
	return agents, group.Wait()
}
