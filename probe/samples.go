package probe

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/gossip"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
)

// firstSampleAfter is long enough for the first reading of the processors to mean something.
const firstSampleAfter = 200 * time.Millisecond

// sampler is what one sample leaves for the next.
type sampler struct {
	mu       sync.Mutex
	sequence uint64
	counters measure.Counters
}

func (a *agent) sample() protocol.Sample {
	a.mu.Lock()
	defer a.mu.Unlock()
	sample, counters := a.meter.Sample(a.counters)
	a.counters = counters
	a.sequence++
	sample.Node, sample.Instance, sample.Sequence = a.id, a.hello.Instance, a.sequence
	return sample
}

// startGossip opens the gossip port, once, and keeps samples flowing through it.
func (a *agent) startGossip(ctx context.Context, key []byte) (err error) {
	if a.member != nil {
		return nil
	}
	a.member, err = gossip.Start(gossip.Config{
		Name: a.id, Key: key, Advertise: a.control, Log: a.Log,
		Bind: netip.AddrPortFrom(a.Bind, protocol.GossipPort(a.Port)),
		OnRoundTrip: func(roundTrip time.Duration) {
			a.meter.Tester.NoteLatency(cluster.Microseconds(roundTrip.Seconds() * 1e6 / 2))
		},
	})
	if err != nil {
		return refusal{err}
	}
	a.counters = a.meter.Counters()
	a.workers.Go(func() { a.gossipSamples(ctx) })
	return nil
}

func (a *agent) gossipSamples(ctx context.Context) {
	warned := false
	for wait := firstSampleAfter; ; wait = protocol.SampleInterval {
		// Gossip forgets the server after a restart or a long partition, and does not look for it again.
		if leader := a.leader.Load(); !a.member.Sees(leader.member) {
			err := a.member.Join(leader.address)
			if err != nil && !warned {
				a.Log.Warn("cannot gossip with the server; samples go over the connection meanwhile", "cause", err)
			}
			warned = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if signed, err := a.sample().Sign(a.Key); err == nil {
			_ = a.member.Send(a.leader.Load().member, signed) // The server asks for what does not arrive.
		}
	}
}
