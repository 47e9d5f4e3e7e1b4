package state

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net/netip"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	helloPatience = 10 * time.Second
	// rivalPatience is how long the holder of a name or an id gets to show that it lives.
	rivalPatience = 3 * time.Second
)

// Serve talks to the probe with this key until its connection ends. welcome is what it gets if admitted.
func (s *State) Serve(ctx context.Context, conn *protocol.Conn, key ed25519.PublicKey, welcome protocol.Welcome) {
	defer conn.Close()
	joining := &session{conn: conn, key: key, gossipedAt: time.Now()}
	greeting, cancel := context.WithTimeout(ctx, helloPatience)
	defer cancel()
	if conn.Read(greeting, &joining.hello) != nil {
		return
	}
	welcomed := make(chan struct{})
	joining.caller = protocol.NewCaller(func(task protocol.Task) error {
		<-welcomed
		return conn.Write(task)
	})
	n, refusal := s.admit(joining)
	if n == nil {
		s.config.Log.Warn("refused a probe", "name", joining.hello.Node.Name, "cause", refusal.Refusal)
		_ = conn.Write(refusal)
		return
	}
	welcome.TestKey = joining.testKey
	_ = conn.Write(welcome) // A failure shows in the next read.
	close(welcomed)
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	report := s.Foreman(connected, joining.peer(), func(orders protocol.Orders) error { return conn.Write(protocol.Task{Orders: &orders}) })
	err := joining.caller.Serve(func(result *protocol.Result) error {
		err := conn.Read(ctx, result)
		if err == nil && result.Report != nil && s.hearReport(n, joining, result.Report.Trouble) {
			report(*result.Report)
		}
		return err
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	if n.session == joining {
		n.session, n.left, n.presentAt = nil, protocol.Left(err), time.Now()
		s.unsaved[n.id] = true
		wait.Nudge(s.changed)
	}
}

// admit returns the session's node, or else the refusal to send.
func (s *State) admit(joining *session) (*node, protocol.Welcome) {
	hello, id := joining.hello, protocol.NodeID(joining.key)
	if err := checkHello(hello); err != nil {
		return nil, protocol.Welcome{Refusal: err.Error()}
	}
	for {
		s.mu.Lock()
		if s.revoked[id] {
			s.mu.Unlock()
			return nil, protocol.Welcome{Refusal: "its certificate was revoked; to join as a new node, give it an empty --data-dir and a valid join token"}
		}
		rival := s.rivalOf(id, hello)
		if rival == nil {
			n := s.install(id, joining)
			s.mu.Unlock()
			return n, protocol.Welcome{}
		}
		held, refusal := rival.session, explainRivalry(rival, id, hello)
		s.mu.Unlock()
		if held == nil {
			return nil, protocol.Welcome{Retry: true, Refusal: fmt.Sprintf(
				"%s; if that probe is gone for good, this one joins once it is down, or after `huddle nodes forget %s`", refusal, hello.Node.Name)}
		}
		if held.conn.Answers(rivalPatience) {
			return nil, protocol.Welcome{Refusal: refusal}
		}
		s.mu.Lock()
		if rival.session == held {
			rival.hangUp()
		}
		s.mu.Unlock()
	}
}

func checkHello(hello protocol.Hello) error {
	if _, err := netip.ParseAddrPort(hello.TestAddress); err != nil {
		return fmt.Errorf("test_address: %w", err)
	}
	return hello.Node.Check()
}

// rivalOf returns the node that may still have the joining probe's identity or name.
func (s *State) rivalOf(id string, hello protocol.Hello) *node {
	if same := s.byID[id]; same != nil && same.session != nil && same.session.hello.Instance != hello.Instance {
		return same
	}
	if holder := s.byName[hello.Node.Name]; holder != nil && holder.id != id && !holder.left && holder.state != client.Down {
		return holder
	}
	return nil
}

func explainRivalry(rival *node, id string, hello protocol.Hello) string {
	if rival.id == id {
		return fmt.Sprintf("this probe at %s has the same identity as %s at %s: its data directory is a copy, or is shared; give it an empty --data-dir of its own",
			hello.Node.Address, rival.name(), rival.description.Address)
	}
	return fmt.Sprintf("the name %s belongs to the probe at %s: give this one, at %s, another with --name",
		rival.name(), rival.description.Address, hello.Node.Address)
}

// install makes the session its node's. A node at a new address is measured afresh.
func (s *State) install(id string, joining *session) *node {
	described := joining.hello.Node
	described.Origin, described.Uplink, described.Position = cluster.Measured, nil, nil
	n := s.byID[id]
	if n != nil && n.name() != described.Name {
		s.remove(n)
		s.discard(n.name())
		n = nil
	}
	if holder := s.byName[described.Name]; holder != nil {
		if holder.description.Address != described.Address {
			s.discard(described.Name)
		}
		if holder != n {
			s.remove(holder)
		}
	}
	if n == nil {
		n = &node{id: id}
		s.byID[id], s.byName[described.Name] = n, n
	}
	n.hangUp()
	joining.testKey = s.testKey()
	n.description, n.iface, n.warnings = described, joining.hello.Interface, joining.hello.Warnings
	n.session, n.left, n.heardAt, n.presentAt = joining, false, time.Now(), time.Now()
	s.setState(n, client.Alive)
	s.unsaved[id], s.networkChanged, s.joinedAt = true, true, time.Now()
	wait.Nudge(s.changed)
	return n
}
