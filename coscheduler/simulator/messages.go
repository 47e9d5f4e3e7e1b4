package simulator

import (
	"fmt"
	"slices"

	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/contention"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// maxUnreceived bounds the memory that messages take, far above what a real application has outstanding.
const maxUnreceived = 1 << 21

// request is one end of a message.
type request struct {
	peer, tag, group int32
	outgoing, done   bool
}

func (r *request) matches(peer, tag, group int32) bool {
	return r.group == group && (r.peer == peer || r.peer == trace.Any) && (r.tag == tag || r.tag == trace.Any)
}

// mailbox is a rank's messages and requests, each list oldest first.
type mailbox struct {
	// pending are non-blocking requests that lack their wait, and posted are receives that lack their message.
	pending, posted []*request
	waitsForAll     bool
	// unexpected are messages that lack their receive, by sender.
	unexpected map[int32][]*message
	// unemptied are packets that hold their buffers until the rank runs.
	unemptied []*packets
}

type stage uint8

const (
	unsent stage = iota
	underLatency
	onTheWire
	arrived
)

type message struct {
	from, to *process
	send     request
	receive  *request
	bytes    int64
	number   uint64
	stage    stage
	timer    events.Timer
}

// without removes an element, at no cost if it is the first, as it nearly always is.
func without[T any](list []T, i int) []T {
	if i == 0 && len(list) > 1 {
		return list[1:]
	}
	return slices.Delete(list, i, i+1)
}

func (p *process) findPending(op *trace.Op) int {
	return slices.IndexFunc(p.pending, func(r *request) bool {
		// A wait for a message to oneself does not say for which end.
		return (r.outgoing == op.Has(trace.Outgoing) || op.Peer == p.rank) && r.matches(op.Peer, op.Tag, op.Group)
	})
}

func (p *process) takePending(i int) *request {
	r := p.pending[i]
	p.pending = without(p.pending, i)
	return r
}

func (p *process) communicate(op *trace.Op) {
	var r *request
	if op.Kind == trace.Send {
		r = p.post(op)
	} else {
		r = p.expect(op)
	}
	if op.Has(trace.NonBlocking) {
		p.pending = append(p.pending, r)
	} else if !op.Has(trace.Detached) {
		p.await(r)
	}
}

// post sends a message. It is matched at once, so that messages keep their order however they travel.
func (p *process) post(op *trace.Op) *request {
	s, to := p.cpu.sim, p.job.ranks[op.Peer]
	if s.messages++; s.messages-s.received > maxUnreceived {
		s.fail(fmt.Errorf("%s: more than %d messages are sent and not yet received", p.job.Name, maxUnreceived))
	}
	m := &message{from: p, to: to, bytes: op.Size, number: s.messages, send: request{peer: op.Peer, tag: op.Tag, group: op.Group, outgoing: true}}
	if i := slices.IndexFunc(to.posted, func(r *request) bool { return r.matches(p.rank, op.Tag, op.Group) }); i >= 0 {
		m.receive = to.posted[i]
		to.posted = without(to.posted, i)
	} else if to.unexpected == nil {
		to.unexpected = map[int32][]*message{p.rank: {m}}
	} else {
		to.unexpected[p.rank] = append(to.unexpected[p.rank], m)
	}
	switch isEager := m.bytes < int64(s.EagerLimit) && !op.Has(trace.Rendezvous); {
	case s.Buffers != "" && p.cpu.node != to.cpu.node:
		s.channel(m).enqueue(m)
	case isEager:
		m.send.done = true
		m.depart()
	case m.receive != nil:
		m.depart()
	}
	return &m.send
}

func (p *process) expect(op *trace.Op) *request {
	r := &request{peer: op.Peer, tag: op.Tag, group: op.Group}
	var m *message
	consider := func(queue []*message) {
		i := slices.IndexFunc(queue, func(m *message) bool { return r.matches(m.from.rank, m.send.tag, m.send.group) })
		if i >= 0 && (m == nil || queue[i].number < m.number) {
			m = queue[i]
		}
	}
	if consider(p.unexpected[op.Peer]); op.Peer == trace.Any {
		for _, queue := range p.unexpected {
			consider(queue)
		}
	}
	if m == nil {
		p.posted = append(p.posted, r)
		return r
	}
	if queue := p.unexpected[m.from.rank]; len(queue) == 1 {
		delete(p.unexpected, m.from.rank)
	} else {
		p.unexpected[m.from.rank] = without(queue, slices.Index(queue, m))
	}
	switch m.receive = r; m.stage {
	case unsent:
		m.depart()
	case arrived:
		r.done = true
		p.cpu.sim.received++
	}
	return r
}

func (m *message) depart() {
	s, from := m.from.cpu.sim, m.from.cpu
	m.timer.Handler = m
	m.from.job.inFlight++
	// Dimemas lets a sender go on once the receive is posted.
	if s.Buses != nil {
		m.from.hear(&m.send, false)
	}
	if !m.from.isBeside(m.to) {
		m.stage = underLatency
		s.clock.After(s.latency(from.node, m.to.cpu.node), &m.timer)
		return
	}
	var copying float64
	if from.machine.LocalBandwidth > 0 {
		copying = float64(m.bytes) / contention.BytesPerNanosecond(from.machine.LocalBandwidth)
	}
	m.stage = onTheWire
	s.clock.After(events.Nanoseconds(copying), &m.timer)
}

// Fire moves the message on to its next stage.
func (m *message) Fire() {
	if m.stage == underLatency && m.bytes > 0 {
		m.stage = onTheWire
		m.from.cpu.sim.network.Carry(m.from.cpu.node, m.to.cpu.node, m.bytes, m)
		return
	}
	if m.stage = arrived; m.receive != nil {
		m.from.cpu.sim.received++
	}
	if !m.send.done {
		m.from.hear(&m.send, false)
	}
	m.to.hear(m.receive, true)
	m.from.job.inFlight--
	m.from.cpu.sim.checkDeadlock(m.from.job)
}
