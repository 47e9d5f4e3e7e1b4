//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	racks, hostsPerRack = 2, 8
	// The quotas of the loaded hosts and of the job's add up to well under two cores, so no host slows another.
	hostCPUs   = 0.2
	hostMemory = 256 * cluster.MiB
	// heldMemory leaves room for Open MPI and a part of the working set.
	heldMemory = 160 * cluster.MiB
	// Links are slow enough for a host's quota to fill them.
	hostRate   cluster.Mbps = 100
	uplinkRate cluster.Mbps = hostRate / 2
	slowRate   cluster.Mbps = hostRate / 4

	hostsPerTrouble = 3
	samplePatience  = time.Minute
)

type trouble string

const (
	loaded      trouble = "loaded"
	shortMemory trouble = "short of memory"
	slowLink    trouble = "on a slow link"
)

var troubles = []trouble{loaded, shortMemory, slowLink}

var setting = fmt.Sprintf("%d racks of %d hosts, each with %g of a core and %v; links of %v, uplinks of %v. "+
	"%d hosts are loaded, %[7]d are short of memory, and %[7]d have links of %v.",
	racks, hostsPerRack, hostCPUs, hostMemory, hostRate, uplinkRate, hostsPerTrouble, slowRate)

// troubledCluster is a discovered lab whose server has seen the troubles.
type troubledCluster struct {
	*lab.Server
	draw      int
	troubleOf map[string]trouble
}

func withTroubledCluster(ctx context.Context, b *harness.Bench, draw int, use func(troubledCluster) error) error {
	config := lab.Config{Racks: lab.Even(racks, hostsPerRack), Seed: draw, Host: hostRate, Uplink: uplinkRate}
	return b.WithServer(config, func(s *lab.Server) error {
		c := troubledCluster{Server: s, draw: draw, troubleOf: map[string]trouble{}}
		for i, number := range rand.New(rand.NewPCG(uint64(draw), 0)).Perm(len(s.Hosts))[:len(troubles)*hostsPerTrouble] {
			c.troubleOf[s.Hosts[number]] = troubles[i/hostsPerTrouble]
		}
		for _, host := range s.Hosts {
			if err := c.prepare(host); err != nil {
				return err
			}
		}
		if err := s.StartProbes(); err != nil {
			return err
		}
		if _, err := s.Discovered(ctx); err != nil {
			return err
		}
		if err := lab.Await(samplePatience, func() error { return c.checkSamples(ctx) }); err != nil {
			return err
		}
		return use(c)
	})
}

func (c troubledCluster) prepare(host string) error {
	if err := c.Limit(host, hostCPUs, hostMemory); err != nil {
		return err
	}
	switch c.troubleOf[host] {
	case loaded:
		return c.Spin(host)
	case shortMemory:
		return c.HoldMemory(host, heldMemory)
	case slowLink:
		return c.Shape(host, slowRate)
	}
	return nil
}

// checkSamples fails until the probes' start has left the samples, and only the troubles remain.
func (c troubledCluster) checkSamples(ctx context.Context) error {
	nodes, err := c.API.Nodes(ctx)
	for _, node := range nodes {
		usage, its := node.Usage, c.troubleOf[node.Name]
		if node.State != client.Alive || usage == nil || (usage.BusyCPUs >= loadStep) != (its == loaded) || (usage.UsedMemory > heldMemory) != (its == shortMemory) {
			err = errors.Join(err, fmt.Errorf("%s (%q) is %s and reports %+v", node.Name, its, node.State, usage))
		}
	}
	return err
}

// describe says what a ring on these hosts suffers from.
func (c troubledCluster) describe(ring []string) string {
	var parts []string
	for _, t := range troubles {
		if hit := slices.DeleteFunc(slices.Clone(ring), func(host string) bool { return c.troubleOf[host] != t }); len(hit) > 0 {
			parts = append(parts, fmt.Sprint(len(hit), " ", t))
		}
	}
	if crossings := c.Crossings(ring); crossings > 0 {
		parts = append(parts, fmt.Sprint(crossings, " rack crossings"))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}
