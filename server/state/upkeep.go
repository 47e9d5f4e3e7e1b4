package state

import (
	"context"
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	tick = 250 * time.Millisecond
	// restAfterWork keeps a storm of changes from taking more than a small share of a core.
	restAfterWork = 20
	// massLoss is the share of nodes whose loss at once points to the server's own link.
	massLoss = 1.0 / 3
)

// keepUp advances the timers, and publishes and saves what has changed.
func (s *State) keepUp(ctx context.Context, inGossip func(id string) bool) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var loadShownAt time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.changed:
		}
		s.mu.Lock()
		now := time.Now()
		s.judgeNodes(ctx, now, inGossip)
		s.expireReservations(now)
		if s.loadChanged && now.Sub(loadShownAt) > protocol.SampleInterval {
			s.loadChanged, s.networkChanged, loadShownAt = false, true, now
		}
		s.publish()
		s.steerDiscovery()
		if len(s.unsaved) > 0 {
			go s.saveNodes()() //nolint:errcheck // What fails stays unsaved for the next tick.
		}
		s.mu.Unlock()
		s.events.sendSignals()
		s.saveTrail()
		time.Sleep(min(time.Second, restAfterWork*time.Since(now)))
	}
}

func (s *State) judgeNodes(ctx context.Context, now time.Time, inGossip func(id string) bool) {
	var standing, lost int
	for _, n := range s.byID {
		if n.session != nil || inGossip(n.id) {
			n.presentAt = now
		}
		if n.state != client.Down {
			if standing++; n.session == nil && !n.left {
				lost++
			}
		}
	}
	doubtful := lost > 1 && float64(lost) >= massLoss*float64(standing)
	for _, n := range s.byID {
		s.askForSample(ctx, n, now)
		switch {
		case n.session != nil && now.Sub(n.heardAt) < s.config.Silence:
			s.setState(n, client.Alive)
		case n.session == nil && n.state == client.Down:
			// The wall clock may have jumped, so the node must also have been missed by this server for a while.
			if s.config.ForgetAfter > 0 && now.Sub(n.heardAt) > s.config.ForgetAfter && now.Sub(n.presentAt) > min(s.config.ForgetAfter, time.Hour) {
				s.forget(n)
			}
		case n.session == nil && now.Sub(n.presentAt) > s.config.Loss && (n.left || !doubtful):
			s.setState(n, client.Down)
		default:
			s.setState(n, client.Suspect)
		}
	}
}

func (s *State) setState(n *node, state client.NodeState) {
	if n.state == state {
		return
	}
	if state == client.Down || n.state == client.Down {
		s.unsaved[n.id] = true
	}
	// Broken pairs are shown only between live nodes.
	s.networkChanged = s.networkChanged || s.hasBrokenPairs
	n.state = state
	s.announce("node_"+string(state), n.name(), fmt.Sprintf("%s is %s", n.name(), state))
}
