package contention

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

// sameShare is the ratio within which two links' shares differ only by rounding.
const sameShare = 1 + 1e-9

// Fair shares each direction of each link max-min fairly among the messages on it.
type Fair struct {
	clock *events.Clock
	wires *Wires
	// up and down are by vertex.
	up, down []link
	routes   map[int]*route

	// touched lists the links whose messages changed at this instant. The solver runs once for them all.
	touched []*link
	solver  events.Timer
	visit   uint64
}

// NewFair starts with idle links.
func NewFair(clock *events.Clock, wires *Wires) *Fair {
	vertices := wires.network.Vertices()
	f := &Fair{clock: clock, wires: wires, up: make([]link, vertices), down: make([]link, vertices), routes: map[int]*route{}, visit: 1}
	for vertex := range vertices {
		if vertex < len(wires.ports) {
			f.up[vertex].capacity = wires.rate(wires.ports[vertex].Bandwidth)
		} else {
			f.up[vertex].capacity = wires.rate(wires.network.Uplink(vertex).Bandwidth)
		}
		f.down[vertex].capacity = f.up[vertex].capacity
	}
	f.solver.Handler = events.Func(f.solve)
	return f
}

func (f *Fair) solveSoon(links []*link) {
	f.touch(links)
	if !f.solver.IsSet() {
		f.clock.After(0, &f.solver)
	}
}

func (f *Fair) touch(links []*link) {
	for _, l := range links {
		if l.visited != f.visit {
			l.visited, f.touched = f.visit, append(f.touched, l)
		}
	}
}

// solve gives new rates to the routes that share links, directly or not, with those that changed.
func (f *Fair) solve() {
	for i := 0; i < len(f.touched); i++ { //nolint:intrange // the list grows as it is walked
		l := f.touched[i]
		l.spare, l.messages = l.capacity, 0
		for _, r := range l.busy {
			if l.messages += len(r.messages); r.visited != f.visit {
				r.visited, r.solved = f.visit, false
				f.touch(r.links)
			}
		}
	}
	for open := f.touched; len(open) > 0; {
		open = slices.DeleteFunc(open, func(l *link) bool { return l.messages == 0 })
		fillTightest(open)
	}
	f.touched = f.touched[:0]
	f.visit++
}

// fillTightest settles the routes across the links that have the least to spare for each message.
func fillTightest(open []*link) {
	share := math.Inf(1)
	for _, l := range open {
		share = min(share, l.spare/float64(l.messages))
	}
	for _, l := range open {
		if l.messages == 0 || l.spare/float64(l.messages) > share*sameShare {
			continue
		}
		for _, r := range l.busy {
			if r.solved {
				continue
			}
			r.solved = true
			r.setRate(share)
			for _, crossed := range r.links {
				crossed.spare = max(0, crossed.spare-float64(share*float64(len(r.messages))))
				crossed.messages -= len(r.messages)
			}
		}
	}
}
