// Package job turns a traffic matrix into a graph of ranks, and finds the graph's structure.
package job

import (
	"github.com/huddle-sched/huddle/placement/traffic"
)

const (
	// For a search, an exchange is written out as flows if it has at most
	// maxExpandedMembers and all such exchanges make at most maxExpandedFlows.
	maxExpandedMembers = 128
	maxExpandedFlows   = 300_000
	// One of up to alwaysExpandedMembers always is, on which the exact search relies.
	alwaysExpandedMembers = 8
	// sampledPeers is how many peers of each member stand for a larger exchange.
	sampledPeers = 6
)

// Job is a job's traffic, prepared for planning.
type Job struct {
	Ranks int
	// Flows and Exchanges add up to the traffic, exactly.
	Flows     *Graph
	Exchanges []traffic.Exchange
	// Sketch guides the search: Flows, plus a sparse sample of each exchange
	// among some of the ranks.
	Sketch *Graph
	// Uniform is what Sketch leaves out: what every rank sends to every other.
	Uniform Volume
}

// New prepares a checked matrix, for a search or for the construction alone.
func New(matrix *traffic.Matrix, forSearch bool) *Job {
	j := &Job{Ranks: matrix.Ranks}
	var expandedFlows int
	for _, exchange := range matrix.Exchanges {
		if members := len(exchange.Ranks); members <= maxExpandedMembers {
			expandedFlows += members * (members - 1)
		}
	}
	var expanded, sampled []traffic.Exchange
	for _, exchange := range matrix.Exchanges {
		switch members := len(exchange.Ranks); {
		case members < 2 || exchange.Bytes == 0 && exchange.Messages == 0:
		case members <= alwaysExpandedMembers || forSearch && members <= maxExpandedMembers && expandedFlows <= maxExpandedFlows:
			expanded = append(expanded, exchange)
		case members == j.Ranks:
			j.Exchanges = append(j.Exchanges, exchange)
			j.Uniform = j.Uniform.Plus(PerPair(exchange))
		default:
			j.Exchanges = append(j.Exchanges, exchange)
			sampled = append(sampled, exchange)
		}
	}
	exact := func(add addFlow) {
		for _, flow := range matrix.Flows {
			add(flow.Src, flow.Dst, Volume{Messages: float64(flow.Messages), Bytes: float64(flow.Bytes)})
		}
		for _, exchange := range expanded {
			expand(exchange, add)
		}
	}
	j.Flows = build(j.Ranks, exact)
	j.Sketch = j.Flows
	if len(sampled) > 0 {
		j.Sketch = build(j.Ranks, func(add addFlow) {
			exact(add)
			for _, exchange := range sampled {
				sample(exchange, add)
			}
		})
	}
	return j
}

// PerPair is what each member of the exchange sends to each other member.
func PerPair(exchange traffic.Exchange) Volume {
	return Volume{Messages: float64(exchange.Messages), Bytes: float64(exchange.Bytes)}
}

func expand(exchange traffic.Exchange, add addFlow) {
	for _, src := range exchange.Ranks {
		for _, dst := range exchange.Ranks {
			add(src, dst, PerPair(exchange))
		}
	}
}

// sample sends each member's whole volume to a few peers, at strides that leave no cheap cut.
func sample(exchange traffic.Exchange, add addFlow) {
	// The fractional parts of the first primes' square roots, in 1/1024.
	strides := [sampledPeers]int{0, 424, 750, 242, 661, 324}
	members := len(exchange.Ranks)
	volume := PerPair(exchange).Times(float64(members-1) / sampledPeers)
	for i, src := range exchange.Ranks {
		for _, stride := range strides {
			add(src, exchange.Ranks[(i+1+stride*(members-1)/1024)%members], volume)
		}
	}
}
