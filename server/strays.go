package server

import (
	"context"
	"crypto/tls"
	"maps"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/state"
)

const (
	// A probe is a stray once it has been sent to one leader in vain for strayAfter, and until it stays away for strayMemory.
	strayAfter, strayMemory = leaseTerm, 10 * time.Second
	// strayMajority is how many times as many probes another server must have. Some may since have reached the leader.
	strayMajority = 2
)

// strays are the probes that reach a follower, and not its leader.
type strays struct {
	mu     sync.Mutex
	byNode map[string]visits
}

type visits struct{ first, last time.Time }

func (s *strays) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byNode = map[string]visits{}
}

func (s *strays) note(node string, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, known := s.byNode[node]
	if seen.last = now; !known {
		seen.first = now
	}
	s.byNode[node] = seen
}

func (s *strays) count(now time.Time) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byNode, func(_ string, seen visits) bool { return now.Sub(seen.last) > strayMemory })
	for _, seen := range s.byNode {
		if seen.last.Sub(seen.first) >= strayAfter {
			count++
		}
	}
	return count
}

// noteVisit counts only members, so that no stranger can unseat a leader.
func (s *Server) noteVisit(conn *tls.ConnectionState) {
	if node, err := s.keys.authority.Recognise(conn, time.Now()); err == nil {
		s.strays.note(string(node.Key), time.Now())
	}
}

// makeWay hands the lease to a server that far more probes reach than reach this one.
func (s *Server) makeWay(ctx context.Context, epoch int64, live *state.State) {
	// The probes that waited for this server to start are strays for a while yet.
	for pause := strayMemory; wait.For(ctx, pause); pause = meetEvery {
		for _, other := range *s.others.Load() {
			if other.Strays > 0 && other.Strays > strayMajority*live.Discovery().Joined && s.store.HandOver(ctx, epoch, other.ID, leaseTerm) == nil {
				s.config.Log.Warn("probes reach another server and not this one, so it gets the lead", "server", other.Addresses[0], "probes", other.Strays)
				return
			}
		}
	}
}
