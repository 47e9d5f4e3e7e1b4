package state

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/store"
)

// registry holds the nodes that have, or have had, a probe.
type registry struct {
	byID, byName map[string]*node
	// unsaved has the ids whose rows differ from memory, those of forgotten nodes included.
	unsaved map[string]bool
}

type node struct {
	id          string
	description cluster.Node
	iface       string
	warnings    []string
	state       client.NodeState

	// session is nil while the probe is not connected.
	session *session
	// left says that the probe said goodbye.
	left bool
	// heardAt is the last sign of life from the probe; presentAt also counts its connection and others' gossip.
	heardAt, presentAt time.Time

	usage *client.Usage
	// busy is the share of the node's CPUs in use, smoothed.
	busy float64
	// load is the traffic that the network shows on the node's link.
	load cluster.Mbps
	// sums adds up the samples since history was last written.
	sums    [4]float64
	samples int
}

// session is one connection from a probe.
type session struct {
	conn     *protocol.Conn
	caller   *protocol.Caller
	key      ed25519.PublicKey
	hello    protocol.Hello
	testKey  []byte
	sequence uint64
	askedAt  time.Time
	// gossipedAt is when a sample last came by gossip. It starts at the hello, since the first takes a moment.
	gossipedAt time.Time
	// trouble is why the probe has stopped switching gangs.
	trouble string
	// restedAt is when it last failed to start a job, for restCause.
	restedAt  time.Time
	restCause string
}

func (s *session) peer() protocol.Peer {
	return protocol.Peer{ID: protocol.NodeID(s.key), Address: s.hello.TestAddress}
}

func (n *node) name() string { return n.description.Name }

func (n *node) hangUp() {
	if n.session != nil {
		n.session.conn.Close()
		n.session = nil
	}
}

// loadNodes starts every node's timers afresh: this server has not had the chance to hear them.
func (s *State) loadNodes(ctx context.Context) error {
	s.registry = registry{byID: map[string]*node{}, byName: map[string]*node{}, unsaved: map[string]bool{}}
	rows, err := s.config.Store.Nodes(ctx)
	for _, row := range rows {
		n := &node{id: row.ID, description: row.Description, iface: row.Interface, warnings: row.Warnings,
			usage: row.Usage, state: client.Suspect, heardAt: row.LastSeen, presentAt: time.Now()}
		if row.Down {
			n.state = client.Down
		}
		s.byID[n.id], s.byName[n.name()] = n, n
	}
	return err
}

// saveNodes submits the unsaved rows. The function returned waits for them, and must be called without the lock.
func (s *State) saveNodes() (wait func() error) {
	ids := s.unsaved
	s.unsaved = map[string]bool{}
	var writes []store.Write
	for id := range ids {
		if n := s.byID[id]; n != nil {
			writes = append(writes, store.PutNode(store.Node{ID: id, Description: n.description, Interface: n.iface,
				Warnings: n.warnings, Usage: n.usage, Down: n.state == client.Down, LastSeen: n.heardAt}))
		} else {
			writes = append(writes, store.DeleteNode(id))
		}
	}
	committed := s.committer.submit(writes...)
	return func() error {
		err := committed()
		if err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			for id := range ids {
				s.unsaved[id] = true
			}
		}
		return err
	}
}

// remove drops a node from the registry, but not what was measured under its name.
func (s *State) remove(n *node) {
	n.hangUp()
	delete(s.byID, n.id)
	delete(s.byName, n.name())
	s.unsaved[n.id], s.networkChanged = true, true
}
