// Package plantest checks plans, and makes flows to try the planners on. It shares no code with them.
package plantest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
)

// rounding is the relative error that a time may have.
const rounding = 1e-10

// way is one direction of the link above a node or a switch.
type way struct {
	vertex   string
	outgoing bool
}

// hop is a way that a path takes. Its capacity is in bytes a second.
type hop struct {
	way
	isPort   bool
	capacity float64
}

type holding struct{ from, to, rate float64 }

// Check verifies the plans of requests that share the network: every byte is sent once and in order, at its path's rate;
// no port carries two pieces and no uplink too much, guards included; and each plan's figures are true.
func Check(network transfer.Network, requests [][]transfer.Flow, guard time.Duration, plans ...transfer.Plan) error {
	if len(plans) != len(requests) {
		return fmt.Errorf("%d plans for %d requests", len(plans), len(requests))
	}
	held := map[hop][]holding{}
	for i, plan := range plans {
		if err := cmp.Or(checkBytes(requests[i], plan), checkFigures(network, requests[i], plan)); err != nil {
			return fmt.Errorf("%s, request %d: %w", plan.Algorithm, i, err)
		}
		for _, piece := range plan.Pieces {
			hops, rate := path(network, piece.Src, piece.Dst)
			if !near(piece.Start+float64(piece.Bytes)/rate, piece.End) {
				return fmt.Errorf("%s: %+v does not run at %g bytes a second", plan.Algorithm, piece, rate)
			}
			for _, hop := range hops {
				taken := rate
				if hop.isPort {
					hop.capacity, taken = 1, 1
				}
				held[hop] = append(held[hop], holding{piece.Start, (piece.End + guard.Seconds()) * (1 - rounding), taken})
			}
		}
	}
	for hop, holdings := range held {
		slices.SortFunc(holdings, func(a, b holding) int { return cmp.Compare(a.from, b.from) })
		var running []holding
		for _, next := range holdings {
			running = append(slices.DeleteFunc(running, func(h holding) bool { return h.to <= next.from }), next)
			sum := 0.0
			for _, h := range running {
				sum += h.rate
			}
			if sum > hop.capacity*(1+rounding) && next.to > next.from {
				return fmt.Errorf("%s: %+v is overfull at %g s", plans[0].Algorithm, hop, next.from)
			}
		}
	}
	return nil
}

func near(a, b float64) bool { return math.Abs(a-b) <= rounding*max(a, b) }

func checkBytes(flows []transfer.Flow, plan transfer.Plan) error {
	sent, start := map[[2]string]int64{}, 0.0
	for _, piece := range plan.Pieces {
		pair := [2]string{piece.Src, piece.Dst}
		if piece.Bytes <= 0 || piece.Offset != sent[pair] || piece.Start < start {
			return fmt.Errorf("%+v is empty or out of order", piece)
		}
		sent[pair], start = sent[pair]+piece.Bytes, piece.Start
	}
	for _, flow := range flows {
		sent[[2]string{flow.Src, flow.Dst}] -= flow.Bytes
	}
	for pair, excess := range sent {
		if excess != 0 {
			return fmt.Errorf("%v is off by %d bytes", pair, excess)
		}
	}
	return nil
}

func checkFigures(network transfer.Network, flows []transfer.Flow, plan transfer.Plan) error {
	latest, bound := 0.0, Bound(network, flows)
	for _, piece := range plan.Pieces {
		latest = max(latest, piece.End)
	}
	// Without a tree a port's capacity is an estimate, which must be at least that of the paths in use.
	estimated := network.Known != nil && !network.Known.IsTree()
	switch {
	case plan.Makespan != latest:
		return fmt.Errorf("the makespan is %g, not %g", latest, plan.Makespan)
	case !near(plan.LowerBound, bound) && (!estimated || plan.LowerBound > bound):
		return fmt.Errorf("the lower bound is %g, not %g", bound, plan.LowerBound)
	case latest < bound*(1-rounding):
		return fmt.Errorf("the makespan %g is below the bound %g", latest, bound)
	case plan.Guarantee > 0 && latest > plan.Guarantee*plan.LowerBound*(1+rounding):
		return fmt.Errorf("the makespan %g is over %g times the bound %g", latest, plan.Guarantee, plan.LowerBound)
	}
	return nil
}

// Bound returns the seconds that the busiest link needs.
func Bound(network transfer.Network, flows []transfer.Flow) (bound float64) {
	seconds := map[way]float64{}
	for _, flow := range flows {
		hops, _ := path(network, flow.Src, flow.Dst)
		for _, hop := range hops {
			seconds[hop.way] += float64(flow.Bytes) / hop.capacity
			bound = max(bound, seconds[hop.way])
		}
	}
	return bound
}

func path(network transfer.Network, src, dst string) (hops []hop, rate float64) {
	known, rate := network.Known, math.Inf(1)
	add := func(vertex string, outgoing, isPort bool, capacity cluster.Mbps) {
		if isPort && network.PortRate > 0 {
			capacity = min(capacity, network.PortRate)
		}
		hops = append(hops, hop{way{vertex, outgoing}, isPort, float64(capacity) * 1e6 / 8})
		rate = min(rate, hops[len(hops)-1].capacity)
	}
	if known == nil || !known.IsTree() {
		capacity := network.PortRate
		if known != nil {
			from, _ := known.Node(src)
			to, _ := known.Node(dst)
			capacity = known.Path(from, to).Bandwidth
		}
		add(src, true, true, capacity)
		add(dst, false, true, capacity)
		return hops, rate
	}
	for i, ends := range [][2]string{{src, dst}, {dst, src}} {
		node, _ := known.Node(ends[0])
		other, _ := known.Node(ends[1])
		for vertex := node; vertex == node || !isAbove(known, vertex, other); vertex = known.Parent(vertex) {
			add(known.Name(vertex), i == 0, vertex == node, known.Uplink(vertex).Bandwidth)
		}
	}
	return hops, rate
}

func isAbove(network *cluster.Network, vertex, node int) bool {
	for node != cluster.NoParent && node != vertex {
		node = network.Parent(node)
	}
	return node == vertex
}
