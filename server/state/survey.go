package state

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/discovery"
	"github.com/huddle-sched/huddle/server/store"
)

// survey is what has been measured of the network, and the measuring under way.
type survey struct {
	known  *infer.Map
	prober *discovery.Prober
	mode   client.ProbeMode
	// discarded nodes were dropped from known during the running pass, whose own copy still has them.
	discarded []string
	// afresh counts the requests for a whole new discovery that are still open.
	afresh   int
	joinedAt time.Time
	watchDue time.Time
	// savedAt belongs to the discovery loop alone.
	savedAt time.Time
	wake    chan struct{}

	// running is nil between passes.
	running *pass

	hasBrokenPairs, loadChanged bool
}

// pass is one run of measuring.
type pass struct {
	cancel context.CancelFunc
	nodes  int
	step   string
}

func (s *State) loadSurvey(ctx context.Context) error {
	measured, measuredErr := store.Measurements.Load(ctx, s.config.Store)
	settings, settingsErr := store.ProbeMode.Load(ctx, s.config.Store)
	budgets, budgetsErr := store.Budgets.Load(ctx, s.config.Store)
	known, restoreErr := infer.Restore(infer.Record(measured))
	spent := map[string]discovery.Spending{}
	for name, spending := range budgets {
		spent[name] = discovery.Spending(spending)
	}
	s.survey = survey{
		known:    known,
		prober:   &discovery.Prober{Find: s.findAgent, Budget: discovery.NewBudget(s.config.Budget, s.config.CrossZoneBudget, spent)},
		mode:     cmp.Or(s.config.ProbeMode, settings.Mode, client.ProbeFull),
		watchDue: time.Now().Add(cmp.Or(s.config.Rest, infer.WatchPause)),
		wake:     make(chan struct{}, 1),
	}
	if err := errors.Join(measuredErr, settingsErr, budgetsErr, restoreErr); err != nil {
		return err
	}
	for _, described := range measured.Network.Nodes {
		if s.byName[described.Name] == nil {
			s.discard(described.Name)
		}
	}
	return nil
}

func (s *State) findAgent(name string) (discovery.Agent, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.byName[name]
	if n == nil || n.session == nil || n.state != client.Alive {
		return discovery.Agent{}, false
	}
	return discovery.Agent{Peer: n.session.peer(), Labels: n.description.Labels, Call: n.session.caller.Call}, true
}

// discard drops all that was measured of a node.
func (s *State) discard(name string) {
	if s.known.Knows(name) {
		s.known = s.known.Without(name)
	}
	if s.running != nil {
		s.discarded = append(s.discarded, name)
	}
}

// census lists the live nodes, and counts those that are not yet discovered.
func (s *State) census() (alive []string, pending int) {
	for name, n := range s.byName {
		if n.state == client.Alive {
			if alive = append(alive, name); s.afresh > 0 || !s.known.Knows(name) {
				pending++
			}
		}
	}
	return alive, pending
}

// Discovery returns the progress of measuring.
func (s *State) Discovery() client.Discovery {
	s.mu.Lock()
	defer s.mu.Unlock()
	alive, pending := s.census()
	status := client.Discovery{Mode: s.mode, Joined: len(alive), Discovered: len(alive) - pending,
		DroppedSamples: int(s.dropped.Load() + s.prober.Dropped()), Contradictions: append([]string{}, s.snapshot.Load().contradictions...)}
	status.SentBytes, status.SkippedTests = s.prober.Budget.Totals()
	if s.running != nil {
		status.Step = s.running.step
	}
	return status
}

// SetProbeMode changes which tests run.
func (s *State) SetProbeMode(ctx context.Context, mode client.ProbeMode) error {
	if err := mode.Check(); err != nil {
		return client.Invalid("mode", err)
	}
	return s.decide(ctx, func() ([]store.Write, error) {
		return []store.Write{store.ProbeMode.Put(client.DiscoverySettings{Mode: mode})}, nil
	}, func() {
		if mode != s.mode {
			s.mode, s.watchDue = mode, time.Now()
			s.interrupt()
		}
	})
}

// Rediscover has the whole network measured afresh.
func (s *State) Rediscover() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.afresh++
	s.interrupt()
}

func (s *State) interrupt() {
	if s.running != nil {
		s.running.cancel()
	}
	wait.Nudge(s.wake)
}
