package state

import (
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/placement"
)

// Foreign load under both of these is the idle hum of a node and its probe.
const (
	humCPUs  = 0.25
	humShare = 0.05
)

// snapshot is what planners and readers see. It is immutable.
type snapshot struct {
	*view
	pool placement.Pool
	// availableMemory is by node number: what the node's probe sees unused, or else its capacity.
	availableMemory []cluster.Bytes
	// claims are the jobs', by name.
	claims map[string]Claim
}

// view is the part of a snapshot that changes only with the network.
type view struct {
	network *cluster.Network
	fabric  *placement.Fabric
	// probes is by node number, and nil for a declared node. They are read only under the State's lock.
	probes []*node
	// names are the nodes' names in order.
	names          []string
	renamed        map[string]string
	contradictions []string
}

// publish replaces the snapshot.
func (s *State) publish() {
	next := &snapshot{claims: s.claims}
	if previous := s.snapshot.Load(); previous != nil {
		next.view = previous.view
	}
	if s.networkChanged {
		next.view, s.networkChanged = s.buildView(next.view), false
	}
	nodes := next.network.Nodes()
	next.pool = placement.Pool{Fabric: next.fabric, Nodes: make([]placement.NodeState, len(nodes)), Held: append(s.heldLoads(), s.jobLoads...)}
	next.availableMemory = make([]cluster.Bytes, len(nodes))
	for name, taken := range s.taken {
		if number, listed := next.network.Node(name); listed {
			next.pool.Nodes[number].Taken = taken
		}
	}
	for name, claim := range s.claims {
		if number, listed := next.network.Node(name); listed {
			next.pool.Nodes[number].Taken = next.pool.Nodes[number].Taken.Plus(claim.Taken)
		}
	}
	for number, n := range next.probes {
		state := &next.pool.Nodes[number]
		next.availableMemory[number] = nodes[number].Memory
		if n == nil {
			continue
		}
		cpus := float64(n.description.CPUs)
		if foreign := n.busy*cpus - float64(state.Taken.CPUs); foreign > max(humCPUs, humShare*cpus) {
			state.ForeignCPUs = foreign
		}
		if n.usage != nil {
			next.availableMemory[number] -= n.usage.UsedMemory
		}
		if n.state != client.Alive {
			state.Unavailable = string(n.state)
		}
	}
	for name := range s.draining {
		if number, listed := next.network.Node(name); listed && next.pool.Nodes[number].Unavailable == "" {
			next.pool.Nodes[number].Unavailable = "draining"
		}
	}
	s.snapshot.Store(next)
	wait.Nudge(s.published)
}

// reservable is poolFor, less what is promised to the head of the queue.
func (snap *snapshot) reservable(perRank placement.Resources) placement.Pool {
	pool := snap.poolFor(perRank)
	if len(snap.claims) > 0 {
		pool.Nodes = slices.Clone(pool.Nodes)
	}
	for name, claim := range snap.claims {
		if number, listed := snap.network.Node(name); listed {
			pool.Nodes[number].Taken = pool.Nodes[number].Taken.Plus(claim.Promised)
		}
	}
	return pool
}

// poolFor counts a node as fully loaded if others use the memory that its free CPUs' ranks would need.
// Like all foreign load, that steers a job away and never refuses it.
func (snap *snapshot) poolFor(perRank placement.Resources) placement.Pool {
	pool := snap.pool
	if perRank.Memory == 0 {
		return pool
	}
	pool.Nodes = slices.Clone(pool.Nodes)
	for number, described := range snap.network.Nodes() {
		state := &pool.Nodes[number]
		freeCPUs := described.CPUs - state.Taken.CPUs
		room := min(freeCPUs/perRank.CPUs, int((described.Memory-state.Taken.Memory)/perRank.Memory))
		if fit := int(snap.availableMemory[number] / perRank.Memory); fit < room {
			state.ForeignCPUs = max(state.ForeignCPUs, float64(freeCPUs-max(fit, 0)*perRank.CPUs))
		}
	}
	return pool
}

func (s *State) buildView(previous *view) *view {
	reconciled := infer.Reconcile(s.measuredCluster(), s.declared)
	network, err := cluster.NewNetwork(reconciled.Cluster)
	if err != nil {
		reconciled = infer.Reconciled{Contradictions: []string{"the declarations are not used, since they do not fit the measured network: " + err.Error()}}
		if network, err = cluster.NewNetwork(s.measuredCluster()); err != nil {
			s.config.Log.Error("the measured network is not valid, and is left out", "cause", err)
			network, _ = cluster.NewNetwork(s.declared)
		}
	}
	v := &view{network: network, fabric: placement.NewFabric(network), renamed: reconciled.Renamed, contradictions: reconciled.Contradictions}
	for _, described := range network.Nodes() {
		v.probes, v.names = append(v.probes, s.byName[described.Name]), append(v.names, described.Name)
	}
	slices.SortFunc(v.names, cluster.CompareNames)
	if previous != nil && len(v.contradictions) > len(previous.contradictions) {
		for _, contradiction := range v.contradictions {
			if !slices.Contains(previous.contradictions, contradiction) {
				s.announce("contradiction", "", contradiction)
			}
		}
	}
	return v
}

func (s *State) measuredCluster() cluster.Cluster {
	var nodes []cluster.Node
	for _, name := range slices.SortedFunc(maps.Keys(s.byName), cluster.CompareNames) {
		nodes = append(nodes, s.byName[name].description)
	}
	measured := s.known.Describe(nodes, time.Now())
	for _, described := range measured.Nodes {
		if described.Uplink != nil {
			described.Uplink.Load = s.byName[described.Name].load
		}
	}
	s.hasBrokenPairs = len(measured.Unreachable) > 0
	measured.Unreachable = slices.DeleteFunc(measured.Unreachable, func(ends cluster.Ends) bool {
		return s.byName[ends.From].state != client.Alive || s.byName[ends.To].state != client.Alive
	})
	return measured
}
