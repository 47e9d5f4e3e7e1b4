package state

import (
	"context"
	"crypto/ed25519"
	"math"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// smoothing is the weight of the newest sample in a node's load.
	smoothing = 0.5
	// loadStep, of a link's capacity, is the least change in traffic that is worth a new network.
	loadStep = 0.1
)

// Hear takes a signed sample from gossip.
func (s *State) Hear(signed []byte) {
	// The signature is checked outside the lock: it is most of the cost.
	sample, err := protocol.OpenSample(signed, func(id string) ed25519.PublicKey {
		s.mu.Lock()
		defer s.mu.Unlock()
		if n := s.byID[id]; n != nil && n.session != nil {
			return n.session.key
		}
		return nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.byID[sample.Node]; err == nil && n != nil && n.session != nil {
		n.session.gossipedAt = time.Now()
		s.accept(n, sample)
	} else {
		s.CountDrop()
	}
}

// CountDrop notes a sample that was refused or lost. It never blocks.
func (s *State) CountDrop() { s.dropped.Add(1) }

// askForSample uses the connection when gossip has brought nothing for a while.
func (s *State) askForSample(ctx context.Context, n *node, now time.Time) {
	asked := n.session
	overdue := s.config.Silence * 3 / 5
	if asked == nil || now.Sub(n.heardAt) < overdue || now.Sub(asked.askedAt) < overdue {
		return
	}
	asked.askedAt = now
	go func() {
		ctx, cancel := context.WithTimeout(ctx, s.config.Silence)
		defer cancel()
		if result, _ := asked.caller.Call(ctx, protocol.Task{Sample: true}); result.Sample != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.accept(n, *result.Sample)
		}
	}()
}

func (s *State) accept(n *node, sample protocol.Sample) {
	if n.session == nil || sample.Instance != n.session.hello.Instance || sample.Sequence <= n.session.sequence {
		return
	}
	n.session.sequence, n.heardAt = sample.Sequence, time.Now()
	if !sample.Plausible() {
		s.CountDrop()
		return
	}
	if n.usage == nil {
		n.busy, s.unsaved[n.id] = sample.CPU, true
	}
	n.busy += smoothing * (sample.CPU - n.busy)
	n.usage = &client.Usage{
		BusyCPUs:   math.Round(sample.CPU*float64(n.description.CPUs)*100) / 100,
		Load:       sample.Load,
		UsedMemory: cluster.Bytes(sample.UsedMemory) / cluster.MiB * cluster.MiB,
		Traffic:    cluster.Significant(sample.Traffic),
		Latency:    cluster.Significant(sample.Latency),
		Bandwidth:  cluster.Significant(sample.Bandwidth),
	}
	for i, figure := range []float64{n.usage.BusyCPUs, sample.Load, float64(sample.UsedMemory), float64(sample.Traffic)} {
		n.sums[i] += figure
	}
	n.samples++
	s.noteTraffic(n)
}

// noteTraffic shows a node's traffic on its link once it has moved by a step.
func (s *State) noteTraffic(n *node) {
	network := s.snapshot.Load().network
	number, listed := network.Node(n.name())
	if !listed || !network.IsTree() {
		return
	}
	step, load := loadStep*network.Uplink(number).Bandwidth, n.usage.Traffic
	if load < step {
		load = 0
	}
	if (load == 0) != (n.load == 0) || math.Abs(float64(load-n.load)) > float64(step) {
		n.load, s.loadChanged = load, true
	}
}
