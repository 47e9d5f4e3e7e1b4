// Package discovery hands the tests that package infer asks for to real probes, within a byte budget.
package discovery

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// taskPatience is what a probe gets beyond a test's own length: enough to give up on a silent peer.
	taskPatience = 6 * time.Second
	// pingPatience is added for each peer.
	pingPatience = 20 * time.Millisecond
	// A round starts after setUpDelay, and the round trips that connecting takes.
	setUpDelay      = 4 * time.Millisecond
	setUpRoundTrips = 3
	// crossZoneLatency, one way, marks a path between zones where no label says.
	crossZoneLatency cluster.Microseconds = 500
)

// Agent is a node that can be given tasks.
type Agent struct {
	Peer   protocol.Peer
	Labels map[string]string
	Call   func(context.Context, protocol.Task) (protocol.Result, error)
}

func (a Agent) zone() string {
	return cmp.Or(a.Labels["zone"], a.Labels["topology.kubernetes.io/zone"])
}

// Prober is an infer.Prober over real agents.
type Prober struct {
	// Find returns a node's agent, if it is reachable now.
	Find   func(node string) (Agent, bool)
	Budget *Budget

	dropped atomic.Int64
	clocks  clocks
}

// Now returns the time.
func (p *Prober) Now() time.Time { return time.Now() }

// Dropped counts the impossible figures that agents have reported.
func (p *Prober) Dropped() int64 { return p.dropped.Load() }

// errand is one sender's part of a test: the places of its items in the whole, and their receivers.
type errand struct {
	sender    Agent
	items     []int
	receivers []Agent
}

// deal groups the pairs by sender, and leaves out those with an end that is away.
func (p *Prober) deal(pairs []cluster.Ends) map[string]*errand {
	errands := map[string]*errand{}
	for i, ends := range pairs {
		sender, canSend := p.Find(ends.From)
		receiver, canReceive := p.Find(ends.To)
		if !canSend || !canReceive {
			continue
		}
		if errands[ends.From] == nil {
			errands[ends.From] = &errand{sender: sender}
		}
		e := errands[ends.From]
		e.items, e.receivers = append(e.items, i), append(e.receivers, receiver)
	}
	return errands
}

// ask returns an empty result if the agent fails to answer. Flows come back dated on the prober's clock.
func (p *Prober) ask(ctx context.Context, agent Agent, task protocol.Task, length time.Duration) protocol.Result {
	ctx, cancel := context.WithTimeout(ctx, length+taskPatience)
	defer cancel()
	sentAt := time.Now()
	result, err := agent.Call(ctx, task)
	if err == nil {
		offset := p.clocks.offset(agent.Peer.ID, sentAt, result.Received)
		for i := range result.Flows {
			result.Flows[i].Opened += offset
			result.Flows[i].Closed += offset
		}
	}
	return result
}

func (p *Prober) believes(figure float64) bool {
	if !protocol.Plausible(figure) {
		p.dropped.Add(1)
	}
	return protocol.Plausible(figure)
}

// Ping has each sender time its peers.
func (p *Prober) Ping(ctx context.Context, pairs []cluster.Ends) []cluster.Microseconds {
	latencies := make([]cluster.Microseconds, len(pairs))
	for i := range latencies {
		latencies[i] = infer.Untested
	}
	var senders sync.WaitGroup
	for _, e := range p.deal(pairs) {
		senders.Go(func() {
			var task protocol.Task
			for _, receiver := range e.receivers {
				task.Ping = append(task.Ping, receiver.Peer)
			}
			answers := p.ask(ctx, e.sender, task, time.Duration(len(e.items))*pingPatience).Latencies
			for i, answer := range answers[:min(len(answers), len(e.items))] {
				if answer != protocol.NoAnswer && p.believes(float64(answer)) {
					latencies[e.items[i]] = answer
				} else if _, present := p.Find(pairs[e.items[i]].To); present && answer == protocol.NoAnswer {
					latencies[e.items[i]] = infer.Unreachable
				}
			}
		})
	}
	senders.Wait()
	return latencies
}

// Send runs a round.
func (p *Prober) Send(ctx context.Context, round infer.Round) []infer.Reading {
	readings, pairs := make([]infer.Reading, len(round.Flows)), make([]cluster.Ends, len(round.Flows))
	delay := setUpDelay
	for i, flow := range round.Flows {
		pairs[i] = flow.Ends
		delay = max(delay, setUpDelay+time.Duration(2*setUpRoundTrips*flow.Latency)*time.Microsecond)
	}
	var senders sync.WaitGroup
	for name, e := range p.deal(pairs) {
		senders.Go(func() { p.sendFrom(ctx, name, e, round, delay, readings) })
	}
	senders.Wait()
	return readings
}

func (p *Prober) sendFrom(ctx context.Context, name string, e *errand, round infer.Round, delay time.Duration, readings []infer.Reading) {
	send := protocol.Send{Delay: delay, Duration: round.Duration}
	var grants []grant
	var granted []int
	for i, item := range e.items {
		flow := round.Flows[item]
		g := p.Budget.request(name, crossesZones(e.sender, e.receivers[i], flow.Latency), round.Routine, len(e.items)-i, p.Now())
		if readings[item].OverBudget = g.bytes == 0; g.bytes > 0 {
			grants, granted = append(grants, g), append(granted, item)
			send.Flows = append(send.Flows, protocol.Flow{To: e.receivers[i].Peer, Streams: flow.Streams, MaxBytes: g.bytes})
		}
	}
	if len(grants) == 0 {
		return
	}
	// A flow with no result stays charged in full.
	results := p.ask(ctx, e.sender, protocol.Task{Send: &send}, delay+round.Duration).Flows
	for i, result := range results[:min(len(results), len(grants))] {
		if p.Budget.settle(grants[i], max(0, result.Sent)); p.believes(float64(result.Rate)) && result.Closed > result.Opened {
			readings[granted[i]] = infer.Reading{Rate: result.Rate, Opened: result.Opened, Closed: result.Closed, Starved: result.Starved}
		}
	}
}

func crossesZones(from, to Agent, latency cluster.Microseconds) bool {
	if from.zone() != "" && to.zone() != "" {
		return from.zone() != to.zone()
	}
	return latency >= crossZoneLatency
}

// Observe asks all the nodes at once. One that does not answer counts as having a busy processor.
func (p *Prober) Observe(ctx context.Context, nodes []string) []infer.Activity {
	activities := make([]infer.Activity, len(nodes))
	var observers sync.WaitGroup
	for i, name := range nodes {
		activities[i].CPU = 1
		if agent, present := p.Find(name); present {
			observers.Go(func() {
				if seen := p.ask(ctx, agent, protocol.Task{Observe: true}, 0).Activity; seen != nil && p.believes(float64(seen.Traffic)) {
					activities[i] = infer.Activity{Traffic: seen.Traffic, CPU: seen.CPU}
				}
			})
		}
	}
	observers.Wait()
	return activities
}
