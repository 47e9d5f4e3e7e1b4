//go:build linux

package main

import (
	"cmp"
	"math"
	"slices"
)

// fairNetwork gives every flow its max-min fair rate, and settles the rates anew whenever one starts or ends.
// The flows of one pair of ports have one rate, so they are kept together.
type fairNetwork struct {
	now  float64
	busy []*fairPair
	// counts has the flows of each port towards each port of the other side, and totals their sums. Receivers follow senders.
	counts [][]float64
	totals []float64
	// shares has the rate of the flows that each port limits.
	shares []float64
}

type fairPair struct {
	src, dst int
	// served is what each flow would have had, had it been there from the start.
	served float64
	// flows are ordered by their end, the soonest last.
	flows []fairFlow
}

type fairFlow struct {
	endsAt float64
	coflow int
}

// shareFairly returns each coflow's completion time.
func shareFairly(coflows []coflow) []float64 {
	nodes := map[string]int{}
	for _, coflow := range coflows {
		for _, flow := range coflow.flows {
			for _, name := range []string{flow.Src, flow.Dst} {
				if _, seen := nodes[name]; !seen {
					nodes[name] = len(nodes)
				}
			}
		}
	}
	size, times := len(nodes), make([]float64, len(coflows))
	n := &fairNetwork{totals: make([]float64, 2*size), shares: make([]float64, 2*size)}
	for range 2 * size {
		n.counts = append(n.counts, make([]float64, size))
	}
	pairs := make([]fairPair, size*size)
	ended := func(id int) { times[id] = n.now - coflows[id].arrival }
	for id, coflow := range coflows {
		n.runUntil(coflow.arrival, ended)
		for _, flow := range coflow.flows {
			pair := &pairs[nodes[flow.Src]*size+nodes[flow.Dst]]
			if pair.src, pair.dst = nodes[flow.Src], size+nodes[flow.Dst]; len(pair.flows) == 0 {
				n.busy = append(n.busy, pair)
			}
			pair.flows = append(pair.flows, fairFlow{pair.served + float64(flow.Bytes), id})
			slices.SortFunc(pair.flows, func(a, b fairFlow) int { return cmp.Compare(b.endsAt, a.endsAt) })
			n.count(pair, 1)
		}
	}
	n.runUntil(math.Inf(1), ended)
	return times
}

func (n *fairNetwork) count(pair *fairPair, change float64) {
	n.counts[pair.src][pair.dst-len(n.totals)/2] += change
	n.counts[pair.dst][pair.src] += change
	n.totals[pair.src] += change
	n.totals[pair.dst] += change
}

func (n *fairNetwork) runUntil(until float64, ended func(coflow int)) {
	for len(n.busy) > 0 && n.now < until {
		n.fill()
		step := until - n.now
		for _, pair := range n.busy {
			if left, rate := pair.flows[len(pair.flows)-1].endsAt-pair.served, n.rate(pair); left < step*rate {
				step = left / rate
			}
		}
		n.now += step
		n.busy = slices.DeleteFunc(n.busy, func(pair *fairPair) bool {
			pair.served += step * n.rate(pair)
			// What is within a byte of its end has ended.
			for len(pair.flows) > 0 && pair.flows[len(pair.flows)-1].endsAt < pair.served+1 {
				ended(pair.flows[len(pair.flows)-1].coflow)
				pair.flows = pair.flows[:len(pair.flows)-1]
				n.count(pair, -1)
			}
			return len(pair.flows) == 0
		})
	}
	n.now = until
}

func (n *fairNetwork) rate(pair *fairPair) float64 {
	if from, to := n.shares[pair.src], n.shares[pair.dst]; from < to {
		return from
	}
	return n.shares[pair.dst]
}

// fill raises all rates together, and fixes those of a port when it is full.
func (n *fairNetwork) fill() {
	size, unfixed := len(n.totals)/2, slices.Clone(n.totals)
	spare := slices.Repeat([]float64{portBytesPerSecond}, 2*size)
	for port := range n.shares {
		n.shares[port] = math.Inf(1)
	}
	for {
		full, share := 0, math.Inf(1)
		for port, flows := range unfixed {
			if flows > 0 && spare[port] < share*flows {
				full, share = port, spare[port]/flows
			}
		}
		if math.IsInf(share, 1) {
			return
		}
		n.shares[full], unfixed[full] = share, 0
		others := size * (1 - full/size)
		for other, flows := range n.counts[full] {
			spare[others+other] -= flows * share
			unfixed[others+other] -= flows
		}
	}
}
