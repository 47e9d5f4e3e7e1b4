package placement

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Fabric is a network prepared for planning. It is immutable: build it once per
// network, and share it among concurrent calls.
type Fabric struct {
	network *cluster.Network
	// plain prices answers; loaded, which foreign traffic has narrowed, steers the search.
	plain, loaded *topology.Topology
	// mixed is set if nodes state more than one architecture.
	mixed bool
	// speeds lists the stated clock rates, fastest first.
	speeds []int
}

// NewFabric prepares a network.
func NewFabric(network *cluster.Network) *Fabric {
	f := &Fabric{network: network}
	f.plain, f.loaded = topology.New(network)
	var arch string
	for _, node := range network.Nodes() {
		arch = cmp.Or(arch, node.Arch)
		f.mixed = f.mixed || node.Arch != "" && node.Arch != arch
		if node.CPUMHz > 0 {
			f.speeds = append(f.speeds, node.CPUMHz)
		}
	}
	slices.Sort(f.speeds)
	f.speeds = slices.Compact(f.speeds)
	slices.Reverse(f.speeds)
	return f
}

// Network returns the network that the fabric was built from.
func (f *Fabric) Network() *cluster.Network { return f.network }

// Pool is a fabric and what is in use on it now.
type Pool struct {
	Fabric *Fabric
	// Nodes is by node number. Nil means that all are idle and usable.
	Nodes []NodeState
	// Held is what live reservations put on links. It may repeat links, or name vanished ones.
	Held []LinkLoad
}

// NodeState is what keeps a job from having a whole node.
type NodeState struct {
	Taken Resources
	// Unavailable is empty for a usable node, or else "down", "suspect" or "draining".
	Unavailable string
	// ForeignCPUs are the cores busy with others' work: a preference, never a refusal.
	ForeignCPUs float64
}

// LinkLoad is a job's use of one link.
type LinkLoad struct {
	// Link names the node or switch whose uplink it is.
	Link string
	// Up and Down are the shares of the link's capacity, from 0 to 1, that the
	// job takes while it communicates.
	Up, Down float64
}

func (p Pool) state(node int32) NodeState {
	if p.Nodes == nil {
		return NodeState{}
	}
	return p.Nodes[node]
}

// steered prices the links as a new job would find them.
func (p Pool) steered() *topology.Topology {
	if len(p.Held) == 0 {
		return p.Fabric.loaded
	}
	others := make([]float64, p.Fabric.network.Vertices())
	for _, load := range p.Held {
		if vertex, known := p.Fabric.network.Vertex(load.Link); known && max(load.Up, load.Down) > 0 {
			others[vertex] += min(max(load.Up, load.Down), 1)
		}
	}
	return p.Fabric.loaded.Shared(others)
}
