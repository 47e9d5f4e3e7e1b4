package state

import (
	"context"
	"net/http"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/store"
)

// Nodes returns up to limit nodes whose names come after the cursor.
func (s *State) Nodes(cursor string, limit int) client.NodeList {
	s.mu.Lock()
	defer s.mu.Unlock()
	snap, list := s.snapshot.Load(), client.NodeList{Nodes: []client.Node{}}
	var names []string
	names, list.Next = page(snap.names, cursor, limit, cluster.CompareNames)
	for _, name := range names {
		number, _ := snap.network.Node(name)
		list.Nodes = append(list.Nodes, s.describe(snap, number))
	}
	return list
}

// page returns the keys after the cursor, and the cursor for the rest.
func page(sorted []string, cursor string, limit int, compare func(a, b string) int) (keys []string, next string) {
	start, found := slices.BinarySearchFunc(sorted, cursor, compare)
	if found {
		start++
	}
	if keys = sorted[start:]; len(keys) > limit {
		return keys[:limit], keys[limit-1]
	}
	return keys, ""
}

// Node returns one node.
func (s *State) Node(name string) (client.Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snap := s.snapshot.Load()
	number, listed := snap.network.Node(name)
	if !listed {
		return client.Node{}, notFound("node", name)
	}
	return s.describe(snap, number), nil
}

func (s *State) describe(snap *snapshot, number int) client.Node {
	described, taken := snap.network.Nodes()[number], snap.pool.Nodes[number].Taken
	answer := client.Node{
		Name: described.Name, State: client.Declared, Draining: s.draining[described.Name],
		Address: described.Address, Arch: described.Arch, Labels: described.Labels,
		CPUs: described.CPUs, FreeCPUs: max(0, described.CPUs-taken.CPUs),
		Memory: described.Memory, FreeMemory: max(0, described.Memory-taken.Memory),
		GPUs: described.GPUs, FreeGPUs: max(0, described.GPUs-taken.GPUs),
	}
	if described.Uplink != nil {
		answer.Switch = described.Uplink.To
	}
	if n := snap.probes[number]; n != nil {
		answer.ID, answer.State, answer.Interface = n.id, n.state, n.iface
		answer.Usage, answer.LastSeen, answer.Warnings = n.usage, n.heardAt.UTC(), n.warnings
		if n.session != nil {
			hello := n.session.hello
			answer.Runnable, answer.RunAs, answer.Enforces, answer.Shares = hello.RunAs != "", hello.RunAs, hello.Enforces, hello.Shares
			if n.session.trouble != "" {
				answer.Warnings = append(slices.Clone(n.warnings), n.session.trouble)
			}
			if n.session.isResting() {
				answer.Warnings = append(slices.Clone(answer.Warnings), n.session.restCause)
			}
		}
	}
	return answer
}

// SetDraining keeps new work off a node, or lets it back.
func (s *State) SetDraining(ctx context.Context, name string, draining bool) (client.Node, error) {
	err := s.decide(ctx, func() ([]store.Write, error) {
		if _, listed := s.snapshot.Load().network.Node(name); !listed {
			return nil, notFound("node", name)
		}
		return []store.Write{store.SetDraining(name, draining)}, nil
	}, func() {
		if draining {
			s.draining[name] = true
			s.announce("node_drained", name, name+" is draining")
		} else {
			delete(s.draining, name)
			s.announce("node_resumed", name, name+" takes work again")
		}
	})
	if err != nil {
		return client.Node{}, err
	}
	return s.Node(name)
}

// Forget removes a node, its declaration, and all that was measured of it.
func (s *State) Forget(ctx context.Context, name string) error {
	var declared cluster.Cluster
	return s.decide(ctx, func() ([]store.Write, error) {
		if _, listed := s.snapshot.Load().network.Node(name); !listed {
			return nil, notFound("node", name)
		}
		declared = without(s.declared, func(other cluster.Node) bool { return other.Name == name })
		writes := []store.Write{store.Declarations.Put(declared), store.SetDraining(name, false)}
		if n := s.byName[name]; n != nil && n.state == client.Alive && n.session != nil {
			return nil, client.NewProblem(http.StatusConflict, "%s is alive, and would only join again: stop its probe first, or drain it", name)
		} else if n != nil {
			writes = append(writes, store.DeleteNode(n.id))
		}
		return writes, nil
	}, func() {
		s.declared, s.networkChanged = declared, true
		delete(s.draining, name)
		if n := s.byName[name]; n != nil {
			s.forget(n)
		}
	})
}

func (s *State) forget(n *node) {
	s.remove(n)
	s.discard(n.name())
	s.announce("node_forgotten", n.name(), n.name()+" is forgotten")
}
