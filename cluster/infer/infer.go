// Package infer finds a network from a few chosen measurements, and keeps the picture true.
//
// Latency steps give the tree where there are any (package latency). Within
// each step, bandwidth tests under load find the uplinks that hosts share.
// The package decides what to test; a Prober does the testing.
package infer

import (
	"context"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Prober runs tests on real or simulated nodes. Each method returns one answer per item asked.
type Prober interface {
	// Ping returns one-way latencies: Unreachable where a node got no reply, Untested where it could not try.
	Ping(ctx context.Context, pairs []cluster.Ends) []cluster.Microseconds
	// Send runs all the flows of a round at the same time.
	Send(ctx context.Context, round Round) []Reading
	// Observe reports what the nodes are doing while no test runs.
	Observe(ctx context.Context, nodes []string) []Activity
	Now() time.Time
}

// Answers of Ping that are no latency.
const (
	Unreachable cluster.Microseconds = -1
	Untested    cluster.Microseconds = -2
)

// Round is a set of flows that overlap on purpose, or cannot disturb each other.
type Round struct {
	Flows    []Flow
	Duration time.Duration
	// Routine rounds only check what is known, and are the first to go when the budget runs low.
	Routine bool
}

// Flow is one or more TCP streams between two nodes.
type Flow struct {
	cluster.Ends
	Streams int
	// Latency is the best guess for the path, one way.
	Latency cluster.Microseconds
}

// Reading is the outcome of a Flow. A zero Rate is no evidence.
type Reading struct {
	Rate cluster.Mbps
	// The rate holds from Opened to Closed, on a clock that all the flows of a round share.
	Opened, Closed time.Duration
	// Starved says that a host, not the network, held the flow back.
	Starved bool
	// OverBudget says that the flow was not sent, to save bytes.
	OverBudget bool
}

// Activity is a node's own work.
type Activity struct {
	Traffic cluster.Mbps
	// CPU is the share of its processors in use.
	CPU float64
}

// Options describe one pass over the network.
type Options struct {
	Prober Prober
	// Nodes can be tested now. Others keep their place.
	Nodes       []string
	LatencyOnly bool
	// Afresh makes Discover measure everything again, keeping only the switches' names.
	Afresh bool
	// Progress, if set, is told each step.
	Progress func(step string)
}
