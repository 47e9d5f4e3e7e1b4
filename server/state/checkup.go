package state

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	checkupPatience = 8 * time.Second
	// checkupPeers is how many others each probe tries. Two tell a blocked port from a blocked caller.
	checkupPeers = 2
)

// Checkup asks every probe for its date, and has it try the test ports of the next few.
func (s *State) Checkup(ctx context.Context) client.Checkup {
	checks, sessions, at := s.listChecks()
	ctx, cancel := context.WithTimeout(ctx, checkupPatience)
	defer cancel()
	var calls sync.WaitGroup
	var mu sync.Mutex
	for i, caller := range sessions {
		task := protocol.Task{Date: true}
		for step := 1; step <= min(checkupPeers, len(sessions)-1); step++ {
			task.Ping = append(task.Ping, sessions[(i+step)%len(sessions)].peer())
		}
		calls.Go(func() {
			asked := time.Now()
			result, err := caller.caller.Call(ctx, task)
			if err != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			own := &checks[at[i]]
			own.Answers, own.ClockSkew = true, result.Date.Sub(asked).Round(time.Millisecond).Seconds()
			for step, latency := range result.Latencies[:min(len(result.Latencies), len(task.Ping))] {
				tried := &checks[at[(i+step+1)%len(sessions)]]
				if tried.TriedBy = append(tried.TriedBy, own.Name); latency == protocol.NoAnswer {
					tried.MissedBy = append(tried.MissedBy, own.Name)
				}
			}
		})
	}
	calls.Wait()
	return client.Checkup{Date: time.Now().UTC(), Nodes: checks}
}

// listChecks returns a check for each probe, the sessions of those that are connected, and the index of each one's check.
func (s *State) listChecks() (checks []client.NodeCheck, sessions []*session, at []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	checks = make([]client.NodeCheck, len(s.byName))
	for i, name := range slices.SortedFunc(maps.Keys(s.byName), cluster.CompareNames) {
		checks[i].Name = name
		if connected := s.byName[name].session; connected != nil {
			checks[i].TestAddress, checks[i].Gossips = connected.hello.TestAddress, time.Since(connected.gossipedAt) < 3*protocol.SampleInterval
			sessions, at = append(sessions, connected), append(at, i)
		}
	}
	return checks, sessions, at
}
