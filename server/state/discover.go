package state

import (
	"cmp"
	"context"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// settling is the quiet after a join that discovery waits for, since probes start in crowds.
	settling = 300 * time.Millisecond
	// longestSettling bounds that wait under a steady trickle.
	longestSettling = 10 * time.Second
	largeMap        = 256
	saveEvery       = 10 * time.Minute
)

// steerDiscovery wakes the discovery loop, and stops a pass that the cluster has outgrown.
func (s *State) steerDiscovery() {
	if s.running == nil {
		wait.Nudge(s.wake)
	} else if alive, pending := s.census(); pending > 0 && infer.Outgrows(len(alive), s.running.nodes) {
		s.running.cancel()
	}
}

// discover runs one pass at a time: for newcomers as soon as they settle, and otherwise to watch the links.
func (s *State) discover(ctx context.Context) {
	pendingSince := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		alive, pending := s.census()
		if pending == 0 {
			pendingSince = time.Now()
		}
		due := len(alive) > 0 && time.Now().After(s.watchDue)
		if pending > 0 {
			due = time.Since(s.joinedAt) > settling || time.Since(pendingSince) > longestSettling
		}
		due = due && s.mode != client.ProbePaused
		s.mu.Unlock()
		if due {
			s.measure(ctx)
			pendingSince = time.Now()
		}
	}
}

func (s *State) measure(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	alive, pending := s.census()
	running, known, requests := &pass{cancel: cancel, nodes: len(alive)}, s.known, s.afresh
	options := infer.Options{Prober: s.prober, Nodes: alive, LatencyOnly: s.mode != client.ProbeFull, Afresh: requests > 0, Progress: func(step string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		running.step = step
	}}
	s.running = running
	s.mu.Unlock()

	began, rest := time.Now(), infer.WatchPause
	var changes []infer.Change
	var err error
	if pending > 0 {
		known, changes, err = known.Discover(ctx, options)
	} else {
		known, changes, rest, err = known.Watch(ctx, options)
	}
	// A large map takes megabytes, so one that only has newer dates is saved less often.
	worthSaving := err == nil && (pending > 0 || len(changes) > 0 || len(alive) < largeMap || time.Since(s.savedAt) > saveEvery)
	s.saveSurvey(known, worthSaving)

	s.mu.Lock()
	defer s.mu.Unlock()
	discarded := s.discarded
	if s.running, s.discarded = nil, nil; err != nil {
		return
	}
	if s.known = known; len(discarded) > 0 {
		s.known = known.Without(discarded...)
	}
	// Newcomers do not put off a check of the links that is already waiting.
	if pending == 0 || pending == len(alive) {
		s.watchDue = time.Now().Add(cmp.Or(s.config.Rest, rest))
	}
	s.afresh -= requests
	s.networkChanged = true
	s.publish()
	s.report(changes)
	if pending > 0 {
		s.config.Log.Info("discovered the network", "nodes", len(alive), "new", pending, "took", time.Since(began).Round(time.Millisecond))
	}
}

// saveSurvey stores what was spent, and the map if asked.
// Without the database the map is still used, and a later pass saves it.
func (s *State) saveSurvey(known *infer.Map, withMap bool) {
	budgets := map[string]store.Spending{}
	for name, spending := range s.prober.Budget.Spent(time.Now()) {
		budgets[name] = store.Spending(spending)
	}
	writes := []store.Write{store.Budgets.Put(budgets)}
	if withMap {
		s.savedAt = time.Now()
		writes = append(writes, store.Measurements.Put(store.MeasuredNetwork(known.Record())))
	}
	if err := s.committer.submit(writes...)(); err != nil {
		s.config.Log.Warn("the measured network was not saved", "cause", err)
	}
}

// report announces changes under the names that users see.
func (s *State) report(changes []infer.Change) {
	renamed := s.snapshot.Load().renamed
	for _, change := range changes {
		change.Subject, change.Other = cmp.Or(renamed[change.Subject], change.Subject), cmp.Or(renamed[change.Other], change.Other)
		s.announce(string(change.Kind), change.Subject, change.String())
	}
}
