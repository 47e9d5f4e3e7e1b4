package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

const (
	// speedRange is how many times faster or slower than the traced ones the processors may be.
	speedRange = 1e9
	maxLinks   = 1 << 20
)

// network returns the cluster that the request names, or nil, and what to call it.
func (p *parser) network() (network *cluster.Network, name string) {
	r, network := p.request, p.inputs.Network
	if countTrue(r.Cluster != nil || network != nil && !r.Measured, r.Measured, r.Dimemas != "" || p.inputs.Dimemas != nil) > 1 {
		p.refuse("cluster", errors.New("give only one of a cluster, measured and a Dimemas configuration"))
	}
	name = "the given cluster"
	if r.Measured || r.History != "" && r.Cluster == nil {
		name = "the cluster as measured"
	} else if r.Cluster != nil {
		var err error
		network, err = cluster.NewNetwork(*r.Cluster)
		p.refuse("cluster", err)
	}
	if (r.Measured && network == nil) || (network != nil && len(network.Nodes()) == 0) {
		p.refuse("cluster", fmt.Errorf("%s has no nodes", name))
	}
	return network, name
}

func (p *parser) readPlatform() {
	network, name := p.network()
	platform := simulator.NewPlatform(network)
	var err error
	switch {
	case p.err != nil:
	case p.inputs.Dimemas != nil:
		platform, name = *p.inputs.Dimemas, "the Dimemas configuration"
	case p.request.Dimemas != "":
		platform, err = simulator.ReadDimemas(strings.NewReader(p.request.Dimemas))
		name = "the Dimemas configuration"
	case network == nil:
		widest := 0
		for _, job := range p.jobs {
			widest = max(widest, len(job.Trace.Ranks))
		}
		platform.Network, err = simulator.Star(slices.Repeat([]int{1}, widest), simulator.DefaultBandwidth, simulator.DefaultLatency)
		name = "one switch"
	}
	if p.refuse("dimemas", err) {
		return
	}
	p.adjust(&platform)
	p.base = simulator.Config{Platform: platform, Place: p.request.Place, Seed: p.request.Seed}
	p.report.Platform = fmt.Sprintf("%s: %s, %s", name, english.Plural(len(platform.Network.Nodes()), "node", ""), english.Plural(platform.CPUs(), "CPU", "CPUs"))
	if len(p.request.Bandwidth) == 0 {
		p.report.Platform += fmt.Sprintf(", node links of up to %v", platform.FastestLink())
	}
}

// adjust lets the request's figures replace the platform's.
func (p *parser) adjust(platform *simulator.Platform) {
	r := p.request
	if r.Latency != "" {
		platform.Latency = new(p.duration("latency", r.Latency, 0, 0))
	}
	if r.Place {
		platform.Mapping = nil
	}
	platform.EagerLimit = p.size("eager_limit", r.EagerLimit, platform.EagerLimit)
	platform.Pool = p.size("pool", r.Pool, platform.Pool)
	platform.ContextSwitch = p.duration("context_switch", r.ContextSwitch, platform.ContextSwitch, 0)
	platform.Quantum = p.duration("quantum", r.Quantum, platform.Quantum, time.Microsecond)
	if r.Links != 0 && len(r.Buses) == 0 && platform.Buses == nil {
		p.refuse("links", errors.New("counts only with buses: give those too, 0 for no limit"))
	}
	if r.Pool != "" && len(r.Buffers) == 0 {
		p.refuse("pool", errors.New("counts only with buffers: say whether it is switched or divided"))
	}
	platform.Machines = slices.Clone(platform.Machines)
	for i := range platform.Machines {
		machine := &platform.Machines[i]
		machine.Startup = p.duration("startup", r.Startup, machine.Startup, 0)
		if r.Speed != 0 {
			machine.Speed = within(p, "speed", r.Speed, 1/speedRange, speedRange)
		}
		if r.Links != 0 {
			machine.InLinks = within(p, "links", r.Links, 1, maxLinks)
			machine.OutLinks = machine.InLinks
		}
	}
}
