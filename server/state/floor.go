package state

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/placement"
)

// Foreman takes on a probe until ctx ends, sends it orders, and returns what hears its reports.
type Foreman func(ctx context.Context, probe protocol.Peer, send func(protocol.Orders) error) (hear func(protocol.Report))

// Floor is the cluster as the job scheduler sees it.
type Floor struct {
	Pool placement.Pool
	// Workers are by node number.
	Workers []Worker
	// Measuring says that some live nodes' places in the network are being found.
	Measuring bool
}

// Worker is what the scheduler knows of a node besides its description.
type Worker struct {
	protocol.Peer
	// RunAs is empty unless the node's probe is connected and runs jobs.
	RunAs    string
	Reserved placement.Resources
	// Resting says that the node has just failed to start a job, by a fault of its own.
	Resting bool
}

// Claim is what jobs hold of a node, and what else is promised to the head of the queue.
type Claim struct {
	Taken, Promised placement.Resources
}

// Published gets a signal when the floor may have changed.
func (s *State) Published() <-chan struct{} { return s.published }

// Fabric returns the network, prepared for planning.
func (s *State) Fabric() *placement.Fabric { return s.snapshot.Load().fabric }

// Schedule runs plan while no reservation is being made. plan returns the jobs' claims by node, and their load on links.
func (s *State) Schedule(ctx context.Context, plan func(Floor) (map[string]Claim, []placement.LinkLoad)) error {
	done, err := s.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	claims, loads := plan(s.floor())
	s.mu.Lock()
	defer s.mu.Unlock()
	if !maps.Equal(claims, s.claims) || !slices.Equal(loads, s.jobLoads) {
		s.claims, s.jobLoads = claims, loads
		s.publish()
	}
	return nil
}

func (s *State) floor() Floor {
	s.mu.Lock()
	defer s.mu.Unlock()
	snap := s.snapshot.Load()
	floor := Floor{Pool: snap.pool, Workers: make([]Worker, len(snap.probes))}
	_, pending := s.census()
	floor.Measuring = pending > 0 && s.mode != client.ProbePaused
	for number, n := range snap.probes {
		if n != nil && n.session != nil {
			floor.Workers[number] = Worker{Peer: protocol.Peer{ID: n.id, Address: n.session.hello.TestAddress}, RunAs: n.session.hello.RunAs,
				Resting: n.session.isResting()}
		}
	}
	for name, reserved := range s.taken {
		if number, listed := snap.network.Node(name); listed {
			floor.Workers[number].Reserved = reserved
		}
	}
	return floor
}

// StateOf returns the state of the node with an id. It is not known if it was forgotten or replaced, or now runs no jobs.
func (s *State) StateOf(id string) (state client.NodeState, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.byID[id]
	if n == nil || n.session != nil && n.session.hello.RunAs == "" {
		return client.Down, false
	}
	return n.state, true
}

// restTime keeps a node with a full disk from taking job after job off the queue.
const restTime = 5 * time.Second

// Rest keeps jobs off the node with an id for a while, and shows the cause among its warnings.
func (s *State) Rest(id, cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.byID[id]; n != nil && n.session != nil {
		if time.Since(n.session.restedAt) > time.Minute {
			s.announce("node_resting", n.name(), n.name()+" cannot start jobs: "+cause)
		}
		n.session.restedAt, n.session.restCause = time.Now(), "it cannot start jobs: "+cause
	}
}

func (s *session) isResting() bool { return time.Since(s.restedAt) < restTime }

// hearReport notes a node's trouble, and reports whether the session is still the node's.
func (s *State) hearReport(n *node, from *session, trouble string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from.trouble == "" && trouble != "" {
		s.announce("switching_stopped", n.name(), n.name()+" has stopped switching gangs; its warnings say why")
	}
	from.trouble = trouble
	return n.session == from
}
