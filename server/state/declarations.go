package state

import (
	"context"
	"net/http"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/store"
)

// Cluster returns the network as now believed. The caller must not change it.
func (s *State) Cluster() cluster.Cluster {
	believed := s.snapshot.Load().network.Cluster()
	if believed.Nodes == nil {
		believed.Nodes = []cluster.Node{}
	}
	return believed
}

// Declare replaces the declarations. What c merely repeats of this server's own
// measurements is left out, so that sending back what Cluster gave freezes nothing.
func (s *State) Declare(ctx context.Context, c cluster.Cluster) error {
	if _, err := cluster.NewNetwork(c); err != nil {
		return client.NewProblem(http.StatusUnprocessableEntity, "%v", err)
	}
	return s.decide(ctx, func() ([]store.Write, error) {
		c = without(c, func(described cluster.Node) bool {
			declaresUplink := described.Uplink != nil && described.Uplink.Origin.IsDeclared()
			return s.byName[described.Name] != nil && !described.Origin.IsDeclared() && !declaresUplink
		})
		for i := range c.Nodes {
			c.Nodes[i].Origin = ""
		}
		return []store.Write{store.Declarations.Put(c)}, nil
	}, func() { s.declared, s.networkChanged = c, true })
}

// without returns a copy of c that lacks some nodes, their pairs, and the switches that held only them.
func without(c cluster.Cluster, drop func(cluster.Node) bool) cluster.Cluster {
	gone, parent, needed, emptied := map[string]bool{}, map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, sw := range c.Switches {
		if sw.Uplink != nil {
			parent[sw.Name] = sw.Uplink.To
		}
	}
	c.Nodes = slices.DeleteFunc(slices.Clone(c.Nodes), func(described cluster.Node) bool {
		above := needed
		if gone[described.Name] = drop(described); gone[described.Name] {
			above = emptied
		}
		if described.Uplink != nil {
			for name := described.Uplink.To; name != ""; name = parent[name] {
				above[name] = true
			}
		}
		return gone[described.Name]
	})
	unwanted := func(name string) bool {
		for ; name != ""; name = parent[name] {
			if emptied[name] && !needed[name] {
				return true
			}
		}
		return false
	}
	c.Switches = slices.DeleteFunc(slices.Clone(c.Switches), func(sw cluster.Switch) bool { return unwanted(sw.Name) })
	touchesGone := func(ends cluster.Ends) bool { return gone[ends.From] || gone[ends.To] }
	c.Links = slices.DeleteFunc(slices.Clone(c.Links), func(pair cluster.Pair) bool { return touchesGone(pair.Ends) })
	c.Unreachable = slices.DeleteFunc(slices.Clone(c.Unreachable), touchesGone)
	return c
}
