package infer

import (
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
)

// FromLatency returns the network that a latency model describes. The model knows
// nothing else, so each node gets one CPU and every bandwidth is assumed.
func FromLatency(names []string, model *latency.Model, samples []latency.Sample) cluster.Cluster {
	p := &pass{Map: NewMap(), Options: Options{Nodes: names}, model: model, hasSteps: model.Shape == latency.Tree}
	nodes := make([]cluster.Node, len(names))
	for i, name := range names {
		nodes[i] = cluster.Node{Name: name, CPUs: 1}
	}
	for _, sample := range samples {
		p.pings[pairOf(names[sample.A], names[sample.B])] = ping{}.with(sample.Latency, time.Time{})
	}
	if p.plantLatencyTree(); model.Shape == latency.Pairs {
		p.adoptPositions()
	}
	p.nameNewSwitches()
	p.spreadLatency()
	return p.Describe(nodes, time.Time{})
}
