//go:build linux

package main

import (
	"slices"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// bestOrder knows the true racks and the job's real traffic, and owes nothing to Huddle's engine.
// It fills rack after rack, then swaps two ranks for as long as that relieves the uplinks.
func bestOrder(l *lab.Lab, flows []traffic.Flow) []string {
	order := slices.Concat(l.Racks()...)
	for least, improved := strain(l, order, flows), true; improved; {
		improved = false
		for i := range order {
			for j := range i {
				order[i], order[j] = order[j], order[i]
				if now := strain(l, order, flows); now < least {
					least, improved = now, true
				} else {
					order[i], order[j] = order[j], order[i]
				}
			}
		}
	}
	return order
}

// strain sums the squares of the uplinks' loads. Unlike their maximum, that falls with each step towards the best order.
func strain(l *lab.Lab, order []string, flows []traffic.Flow) (sum int64) {
	up, down := map[string]int64{}, map[string]int64{}
	for _, flow := range flows {
		if from, to := l.Rack(order[flow.Src]), l.Rack(order[flow.Dst]); from != to {
			up[from] += flow.Bytes
			down[to] += flow.Bytes
		}
	}
	for _, direction := range []map[string]int64{up, down} {
		for _, bytes := range direction {
			sum += bytes * bytes
		}
	}
	return sum
}
