package simulator

import (
	"time"

	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/contention"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// Stages is how Dimemas counts the steps of a collective's fan-in, and of its fan-out. The numbers are those of its files.
type Stages int

const (
	// ByMessages uses no formula: a collective is the messages of its algorithm.
	ByMessages Stages = iota
	// Constant is one step, Linear one for each other member, and Logarithmic one for each level of a binary tree.
	Constant
	Linear
	Logarithmic
)

// count adds steps to a level of the tree that has more messages than there are buses.
func (stages Stages) count(members, buses int) (steps int) {
	switch stages {
	case Constant:
		return min(members-1, 1)
	case Linear:
		return members - 1
	}
	for ; members > 1; members -= members / 2 {
		if steps++; buses > 0 {
			steps += (members/2 - 1) / buses
		}
	}
	return steps
}

// meeting is a collective that some of its members have reached.
type meeting struct {
	members []*process
	bytes   int64
	// spread says that they are on more than one node.
	spread bool
	timer  events.Timer
}

// meet holds every member until the last has come, and then for the fan-in and the fan-out.
func (p *process) meet(op *trace.Op) {
	j := p.job
	if j.meetings == nil {
		j.meetings = map[int32]*meeting{}
	}
	if j.meetings[op.Group] == nil {
		j.meetings[op.Group] = &meeting{}
	}
	m := j.meetings[op.Group]
	m.members, m.bytes = append(m.members, p), max(m.bytes, j.Trace.LargestSend(int(p.rank), op))
	if m.spread = m.spread || p.cpu.node != m.members[0].cpu.node; len(m.members) == j.Trace.Members(op.Group) {
		delete(j.meetings, op.Group)
		j.inFlight++
		m.timer.Handler = m
		p.cpu.sim.clock.After(m.duration(p.cpu), &m.timer)
	}
	p.await(&request{peer: trace.Any})
}

func (m *meeting) duration(c *cpu) time.Duration {
	const phases = 2
	s, startup, bandwidth, buses := c.sim, c.machine.LocalStartup, c.machine.LocalBandwidth, 0
	if m.spread {
		startup, bandwidth = c.machine.Startup+s.latency(c.node, c.node), s.wires.Fastest()
	}
	if m.spread && s.Buses != nil {
		buses = *s.Buses
	}
	step := float64(startup)
	if bandwidth > 0 {
		step += float64(m.bytes) / contention.BytesPerNanosecond(bandwidth)
	}
	return events.Nanoseconds(phases * float64(s.Collectives.count(len(m.members), buses)) * step)
}

// Fire lets the members go.
func (m *meeting) Fire() {
	for _, p := range m.members {
		p.hear(p.awaited, true)
	}
	m.members[0].job.inFlight--
}
