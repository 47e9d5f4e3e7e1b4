package server_test

import (
	"context"
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/puppet"
	"github.com/huddle-sched/huddle/server"
)

func (s *site) connectPuppet(name string) *puppet.Puppet {
	s.Helper()
	p := must(puppet.Join(s.Context(), s.JoinToken, cluster.Node{Name: name, CPUs: 4}))(s)
	s.Cleanup(p.Close)
	return p
}

func paused(c *server.Config) { c.ProbeMode = client.ProbePaused }

func TestImpossibleForgedAndReplayedSamplesChangeNothing(t *testing.T) {
	s := newSite(t, paused, func(c *server.Config) { c.Timers.Silence = time.Hour })
	honest, other := s.connectPuppet("honest"), s.connectPuppet("other")
	s.awaitState("honest", client.Alive)
	member := must(honest.Gossip(quiet))(t)
	defer member.Leave()
	send := func(key ed25519.PrivateKey, sample protocol.Sample) {
		sample.Node, sample.Instance = honest.ID(), puppet.Instance
		if err := member.Send(honest.Welcome.GossipMember, must(sample.Sign(key))(t)); err != nil {
			t.Fatal(err)
		}
	}
	send(honest.Key, protocol.Sample{Sequence: 5, CPU: 0.5})
	s.eventually("the sample arrives", func() bool { return s.node("honest").Usage != nil })
	send(honest.Key, protocol.Sample{Sequence: 4, CPU: 1})
	send(honest.Key, protocol.Sample{Sequence: 6, CPU: 1, Latency: -3})
	send(other.Key, protocol.Sample{Sequence: 7, CPU: 1})
	s.eventually("two are counted as dropped", func() bool { return must(s.api.Discovery(t.Context()))(t).DroppedSamples == 2 })
	if usage := s.node("honest").Usage; usage.BusyCPUs != 2 || usage.Latency != 0 {
		t.Errorf("usage: %+v", usage)
	}
}

func TestWithoutGossipTheConnectionKeepsANodeAlive(t *testing.T) {
	s := newSite(t, paused, func(c *server.Config) { c.Timers.Silence, c.Timers.Loss = time.Second, time.Millisecond })
	p := s.connectPuppet("mute")
	s.awaitState("mute", client.Suspect)
	go func() {
		for sequence, task := uint64(1), (protocol.Task{}); p.Read(context.Background(), &task) == nil; sequence++ {
			_ = p.Write(protocol.Result{ID: task.ID, Sample: &protocol.Sample{Instance: puppet.Instance, Sequence: sequence}})
		}
	}()
	s.awaitState("mute", client.Alive)
	if s.hasEvent("node_down", "mute") {
		t.Error("a connected node went down")
	}
}

func TestAnImpossibleNodeIsRefused(t *testing.T) {
	s := newSite(t, paused)
	if refusal := s.connectPuppet("two words").Welcome.Refusal; !strings.Contains(refusal, "name") || len(s.cluster().Nodes) > 0 {
		t.Errorf("refusal: %q", refusal)
	}
}
