package contention

import (
	"time"

	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

// Ports counts a node's links. Zero is no limit.
type Ports struct{ In, Out int }

// Buses is Dimemas's model. A message takes an output link, an input link and a bus, in that order and
// waiting for each in turn, and then has its path's full bandwidth.
type Buses struct {
	clock   *events.Clock
	wires   *Wires
	in, out []semaphore
	buses   semaphore
}

// NewBuses allows so many messages at once, or any number for zero.
func NewBuses(clock *events.Clock, wires *Wires, buses int, ports func(node int) Ports) *Buses {
	nodes := len(wires.ports)
	b := &Buses{clock: clock, wires: wires, buses: semaphore{limit: buses}, in: make([]semaphore, nodes), out: make([]semaphore, nodes)}
	for node := range nodes {
		b.in[node].limit, b.out[node].limit = ports(node).In, ports(node).Out
	}
	return b
}

type semaphore struct {
	limit, taken int
	waiting      []*passage
}

// passage is a message on its way.
type passage struct {
	clock    *events.Clock
	needs    [3]*semaphore
	holds    int
	duration time.Duration
	done     events.Handler
	timer    events.Timer
}

// Carry implements Model.
func (b *Buses) Carry(from, to int, bytes int64, done events.Handler) {
	p := &passage{clock: b.clock, needs: [...]*semaphore{&b.out[from], &b.in[to], &b.buses}, done: done,
		duration: events.Nanoseconds(float64(bytes) / b.wires.rate(b.wires.path(from, to).Bandwidth))}
	p.timer.Handler = p
	p.acquire()
}

func (p *passage) acquire() {
	for ; p.holds < len(p.needs); p.holds++ {
		next := p.needs[p.holds]
		if next.limit > 0 && next.taken == next.limit {
			next.waiting = append(next.waiting, p)
			return
		}
		next.taken++
	}
	p.clock.After(p.duration, &p.timer)
}

func (p *passage) Fire() {
	for _, held := range p.needs {
		if held.taken--; len(held.waiting) > 0 {
			first := held.waiting[0]
			held.waiting = held.waiting[1:]
			first.acquire()
		}
	}
	p.done.Fire()
}
