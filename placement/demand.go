package placement

import (
	"fmt"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/internal/solve"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// demand is a checked request, resolved against one network.
type demand struct {
	Request
	shape            solve.Shape
	selectors        []selector
	include, exclude []bool
}

func newDemand(pool Pool, request Request) (*demand, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	network := pool.Fabric.network
	if pool.Nodes != nil && len(pool.Nodes) != len(network.Nodes()) {
		return nil, fmt.Errorf("the pool has the states of %d nodes, but its network has %d", len(pool.Nodes), len(network.Nodes()))
	}
	if request.OneSwitch == Require && !network.IsTree() {
		return nil, invalid("one_switch", "this network is known as pairs and has no switches: use %q or leave it out", Prefer)
	}
	d := &demand{Request: request, shape: solve.Shape{
		Ranks:      request.Traffic.Ranks,
		PerNode:    min(request.RanksPerNode, request.Traffic.Ranks),
		Contiguous: request.Contiguous,
	}}
	d.PerRank.CPUs = max(d.PerRank.CPUs, 1)
	var err error
	if d.selectors, err = parseSelectors(request.Selectors); err != nil {
		return nil, err
	}
	if d.include, err = nodeSet(network, "include", request.Include); err != nil {
		return nil, err
	}
	if d.exclude, err = nodeSet(network, "exclude", request.Exclude); err != nil {
		return nil, err
	}
	return d, nil
}

// barred returns the need that rules a node out whatever its free resources, if any.
func (d *demand) barred(number int32, node *cluster.Node, state NodeState) string {
	switch {
	case d.include != nil && !d.include[number]:
		return needInclude
	case d.exclude != nil && d.exclude[number]:
		return needExclude
	case len(d.selectors) > 0 && !matchAll(d.selectors, node.Labels):
		return needSelector
	}
	return state.Unavailable
}

// room returns how many ranks each of a node's free resources could hold.
func (d *demand) room(node *cluster.Node, taken Resources) (cpus, memory, gpus int) {
	return holds(int64(node.CPUs-taken.CPUs), int64(d.PerRank.CPUs)),
		holds(int64(node.Memory-taken.Memory), int64(d.PerRank.Memory)),
		holds(int64(node.GPUs-taken.GPUs), int64(d.PerRank.GPUs))
}

func holds(free, each int64) int {
	if each == 0 {
		return math.MaxInt32
	}
	if each > 1 {
		free /= each
	}
	return int(min(max(free, 0), math.MaxInt32))
}

// hosts lists the nodes that can take any of the job, switch after switch.
func (d *demand) hosts(pool Pool) []topology.Host {
	nodes := pool.Fabric.network.Nodes()
	hosts := make([]topology.Host, 0, len(nodes))
	for _, number := range pool.Fabric.plain.Order {
		node, state := &nodes[number], pool.state(number)
		if d.barred(number, node, state) != "" {
			continue
		}
		cpus, memory, gpus := d.room(node, state.Taken)
		if slots := d.shape.Usable(min(cpus, memory, gpus)); slots > 0 {
			hosts = append(hosts, topology.Host{Node: number, Slots: int32(slots), Free: int32(node.CPUs - state.Taken.CPUs)})
		}
	}
	return hosts
}

// domains splits the hosts into the sets that a job must stay within: one
// architecture and, if asked, one switch.
func domains(fabric *Fabric, hosts []topology.Host, oneSwitch bool) [][]topology.Host {
	sets := [][]topology.Host{hosts}
	if fabric.mixed {
		sets = byArch(fabric, hosts)
	}
	if !oneSwitch {
		return sets
	}
	var racks [][]topology.Host
	for _, set := range sets {
		for first, i := 0, 1; i <= len(set); i++ {
			if i == len(set) || fabric.plain.Parent[set[i].Node] != fabric.plain.Parent[set[first].Node] {
				racks, first = append(racks, set[first:i]), i
			}
		}
	}
	return racks
}

// byArch returns the hosts of each architecture. One that states none is in every set.
func byArch(fabric *Fabric, hosts []topology.Host) (sets [][]topology.Host) {
	var unstated []topology.Host
	index := map[string]int{}
	for _, host := range hosts {
		arch := fabric.network.Nodes()[host.Node].Arch
		if arch == "" {
			unstated = append(unstated, host)
			for i := range sets {
				sets[i] = append(sets[i], host)
			}
			continue
		}
		if _, known := index[arch]; !known {
			index[arch], sets = len(sets), append(sets, slices.Clone(unstated))
		}
		sets[index[arch]] = append(sets[index[arch]], host)
	}
	if len(sets) == 0 {
		return [][]topology.Host{unstated}
	}
	return sets
}

// fitting returns the domains that have room for the job now.
func (d *demand) fitting(pool Pool) [][]topology.Host {
	hosts := d.hosts(pool)
	find := func(oneSwitch bool) [][]topology.Host {
		return slices.DeleteFunc(domains(pool.Fabric, hosts, oneSwitch), func(domain []topology.Host) bool {
			if oneSwitch && d.OneSwitch == Prefer { // a mere wish is not worth an unreachable pair
				domain = withoutBroken(pool.Fabric, domain)
			}
			return !d.shape.Fits(domain)
		})
	}
	fit := find(d.OneSwitch != "" && pool.Fabric.plain.IsTree())
	if len(fit) == 0 && d.OneSwitch == Prefer {
		return find(false)
	}
	return fit
}
