package simulator

import (
	"fmt"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

// Buffers says how a node's R receive buffers are shared by n jobs of p nodes each.
type Buffers string

const (
	// Switched gives the whole pool to the job whose turn it is: R/p credits for each sender.
	Switched Buffers = "switched"
	// Divided gives each job its part for good: R/(np).
	Divided Buffers = "divided"
	// FastMessages also shares each part among the senders of all jobs: R/(n²p).
	FastMessages Buffers = "fm"
)

const (
	// packetBytes is what one credit is good for.
	packetBytes = int64(4 * cluster.KiB)
	// batchesPerWindow keeps a channel's packets overlapping with its returning credits, without an event for each.
	batchesPerWindow = 8
	// switchRoundTrips is the cost of a buffer switch: one to flush the network, and one to release the next job.
	switchRoundTrips = 2
)

// ParseBuffers reads a mode's name, in any case.
func ParseBuffers(name string) (Buffers, error) {
	switch mode := Buffers(strings.ToLower(strings.TrimSpace(name))); mode {
	case Switched, Divided, FastMessages:
		return mode, nil
	}
	return "", fmt.Errorf("%q is none of %s, %s and %s", name, Switched, Divided, FastMessages)
}

// bufferSwitch is what it costs to give the pool to a job.
func (s *simulation) bufferSwitch(j *job) time.Duration {
	if s.Buffers != Switched {
		return 0
	}
	return switchRoundTrips * j.roundTrip
}

func (s *simulation) allotCredits(j *job, nodes int) error {
	level := int64(Level(s.Queue))
	parts := map[Buffers]int64{Switched: 1, Divided: level, FastMessages: level * level}[s.Buffers] * int64(nodes)
	switch {
	case s.Buffers == "":
		return nil
	case s.Buffers == Switched && !s.Policy.TakesTurns:
		return fmt.Errorf("%w: buffers can be switched only between the turns of gang scheduling", ErrUnworkable)
	case int64(s.Pool)/parts < packetBytes:
		return fmt.Errorf("%w: a pool of %v in %d parts leaves a sender no credit for a packet of %v", ErrUnworkable, s.Pool, parts, cluster.Bytes(packetBytes))
	}
	j.credits, j.channels = int64(s.Pool)/parts/packetBytes, map[[2]int]*channel{}
	return nil
}

// channel is a job's way from one node to another. It sends its messages in turn, as credits allow.
type channel struct {
	sim              *simulation
	from, to         int
	credits, largest int64
	queue            []*message
	// sent is how much of the first message has left, and busy says that a batch is leaving.
	sent int64
	busy bool
}

// packets is a batch of one message's packets, and then the credits that return for them.
type packets struct {
	channel *channel
	message *message
	credits int64
	isLast  bool
	timer   events.Timer
}

func (s *simulation) channel(m *message) *channel {
	j, key := m.from.job, [2]int{m.from.cpu.node, m.to.cpu.node}
	if j.channels[key] == nil {
		j.channels[key] = &channel{sim: s, from: key[0], to: key[1], credits: j.credits, largest: max(j.credits/batchesPerWindow, 1)}
	}
	return j.channels[key]
}

func (c *channel) enqueue(m *message) {
	m.stage, c.queue = onTheWire, append(c.queue, m)
	m.from.job.inFlight++
	c.pump()
}

func (c *channel) pump() {
	if c.busy || c.credits == 0 || len(c.queue) == 0 {
		return
	}
	m := c.queue[0]
	bytes := min(m.bytes-c.sent, min(c.credits, c.largest)*packetBytes)
	batch := &packets{channel: c, message: m, credits: max(1, (bytes+packetBytes-1)/packetBytes), isLast: c.sent+bytes == m.bytes}
	if c.busy, c.credits, c.sent = true, c.credits-batch.credits, c.sent+bytes; batch.isLast {
		c.queue, c.sent = without(c.queue, 0), 0
		m.from.hear(&m.send, false)
	}
	c.sim.network.Carry(c.from, c.to, bytes, events.Func(func() {
		batch.timer.Handler, c.busy = events.Func(batch.arrive), false
		c.sim.clock.After(c.sim.latency(c.from, c.to), &batch.timer)
		c.pump()
	}))
}

// arrive frees the buffers at once, unless the receiver is waiting for its CPU or its turn.
func (b *packets) arrive() {
	to := b.message.to
	if to.unemptied = append(to.unemptied, b); to.Running || to.ended || to.Blocked && to.InTurn {
		to.emptyBuffers()
	}
	if b.isLast {
		b.message.Fire()
	} else {
		to.hear(nil, true)
	}
}

func (p *process) emptyBuffers() {
	for _, batch := range p.unemptied {
		c := batch.channel
		batch.timer.Handler = events.Func(func() {
			c.credits += batch.credits
			c.pump()
		})
		c.sim.clock.After(c.sim.latency(c.to, c.from), &batch.timer)
	}
	p.unemptied = p.unemptied[:0]
}
