package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

// simulateFlags is a request, with paths in place of its files.
type simulateFlags struct {
	request                              client.SimulationRequest
	workload, cluster, dimemas, timeline string
	traces                               []string
	bandwidths                           []float64
	onServer                             bool
}

func (f *simulateFlags) register(flags *pflag.FlagSet) {
	r, shipped := &f.request, coscheduler.DefaultConfig()
	orElse := func(usage string, usual any) string { return fmt.Sprintf("%s (default %v)", usage, usual) }
	flags.SortFlags = false
	flags.StringVar(&f.workload, "workload", "", "a log of jobs in Standard Workload Format")
	flags.StringVar(&r.History, "history", "", "replay the server's ended jobs of the last so much time, such as 168h")
	flags.Float64Var(&r.ArrivalScale, "arrival-scale", 0, "multiply a log's arrival times; below 1 raises the load")
	flags.StringArrayVar(&f.traces, "trace", nil, "a job: a Dimemas .dim file, or a SimGrid trace's index file, folder or .tar.gz")
	flags.StringArrayVar(&r.Pattern, "pattern", nil, "a job that computes and then exchanges this traffic, as in huddle place")
	flags.IntVar(&r.Ranks, "ranks", 0, orElse("ranks of a pattern with no grid", study.DefaultRanks))
	flags.IntVar(&r.Steps, "steps", 0, orElse("how often a pattern computes and exchanges", study.DefaultSteps))
	flags.StringVar(&r.Compute, "compute", "", orElse("a pattern's computing in each step", study.DefaultCompute))
	flags.IntVar(&r.Copies, "copies", 0, "submit the traces and patterns this many times")

	flags.StringSliceVar(&r.Queue, "queue", nil, "who starts: fcfs, easy, gang or default, which is the server's own")
	flags.StringSliceVar(&r.Cosched, "cosched", nil, orElse("how jobs on one CPU take turns: "+strings.Join(policy.Names(), ", "), policy.Gang.Name))
	flags.IntSliceVar(&r.Level, "level", nil, orElse("the multiprogramming level: the most jobs on one CPU", shipped.Slots))
	flags.StringSliceVar(&r.Slice, "slice", nil, orElse("the length of a gang's turn", shipped.Slice))
	flags.Float64SliceVar(&r.Load, "load", nil, "the part of each CPU that a sequential process wants, from 0 to 1")
	flags.Float64SliceVar(&f.bandwidths, "bandwidth-mbps", nil, "of the fastest node's link; all others are scaled with it")
	flags.IntSliceVar(&r.Buses, "buses", nil, "use Dimemas's links and buses, with this many messages at once; 0 is no limit")
	flags.StringSliceVar(&r.Buffers, "buffers", nil, "limit messages by credits, with the pool switched, divided, or as in Fast Messages: fm")

	flags.StringVar(&f.cluster, "cluster", "", "run on this cluster file")
	flags.BoolVar(&r.Measured, "measured", false, "run on the cluster as the server has measured it")
	flags.StringVar(&f.dimemas, "dimemas", "", "run on this Dimemas configuration (.cfg)")
	flags.BoolVar(&r.Place, "place", false, "place each job by its traffic, instead of filling the nodes in listed order")
	flags.StringVar(&r.Latency, "latency", "", "from node to node, in place of the platform's")
	flags.StringVar(&r.Startup, "startup", "", "CPU time that each end spends on a message between nodes")
	flags.IntVar(&r.Links, "links", 0, orElse("with --buses, each node's input links and its output links", 1))
	flags.Float64Var(&r.Speed, "speed", 0, orElse("how many times faster the processors are than the traced ones", 1))
	flags.StringVar(&r.EagerLimit, "eager-limit", "", orElse("smaller messages leave without waiting for their receive", simulator.DefaultEagerLimit))
	flags.StringVar(&r.Pool, "pool", "", orElse("with --buffers, each node's receive buffers", simulator.DefaultPool))
	flags.StringVar(&r.ContextSwitch, "context-switch", "", orElse("what a change of process costs", fmt.Sprint(simulator.DefaultContextSwitch, "; for a log ", batch.DefaultSwitchCost)))
	flags.StringVar(&r.Quantum, "quantum", "", orElse("how long a node's own scheduler lets one of several processes run", simulator.DefaultQuantum))
	flags.Uint64Var(&r.Seed, "seed", 0, "for the sequential processes, the nodes' own schedulers and --place")

	flags.StringVar(&f.timeline, "timeline", "", "also write this file, which Perfetto opens")
	flags.BoolVar(&f.onServer, "on-server", false, "run on the server, which keeps the result for the dashboard")
	flags.StringVar(&r.Name, "name", "", "what the server calls the simulation")
}

// whole returns the request without its files.
func (f *simulateFlags) whole() client.SimulationRequest {
	request := f.request
	for _, bandwidth := range f.bandwidths {
		request.Bandwidth = append(request.Bandwidth, cluster.Mbps(bandwidth))
	}
	return request
}

// refuseZero is for flags whose zero a request would take for the default.
func refuseZero(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "0" {
			return badInput{fmt.Errorf("--%s must be above 0", name)}
		}
	}
	return nil
}
