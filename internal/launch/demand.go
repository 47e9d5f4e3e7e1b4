package launch

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

// demand is what a launcher's options ask for. A count that they leave open is zero.
type demand struct {
	ranks, nodes, perNode, cpusPerRank int
	// hosts are in the order that the launcher would fill them. If nil, any node will do.
	hosts   []host
	exclude []string
	shape   launchfile.Shape
	// spread shares the ranks out over all hosts, and overfill lets them outnumber the slots.
	spread, overfill bool
	// usualRanks returns how many ranks the launcher starts on so many nodes unless told. If nil, it fills the slots.
	usualRanks func(nodes int) int
}

// adopt adds what Huddle's own flags say.
func (d *demand) adopt(request client.PlacementRequest) error {
	for _, count := range []struct {
		flag      string
		stated    int
		launchers *int
	}{{"--ranks", request.Ranks, &d.ranks}, {"--ranks-per-node", request.RanksPerNode, &d.perNode}} {
		if count.stated < 0 {
			return refuse("%s is negative", count.flag)
		}
		if *count.launchers = cmp.Or(*count.launchers, count.stated); count.stated > 0 && count.stated != *count.launchers {
			return refuse("%s is %d, but the launcher is told %d", count.flag, count.stated, *count.launchers)
		}
	}
	if whole := d.nodes * d.perNode; d.shape == launchfile.Equal && whole > 0 && d.ranks > 0 && d.ranks != whole {
		return refuse("--ranks is %d, but the launcher is told %d nodes of %d", d.ranks, d.nodes, d.perNode)
	}
	d.cpusPerRank = max(d.cpusPerRank, request.CPUsPerRank, 1)
	d.exclude = append(d.exclude, request.Exclude...)
	if d.hosts == nil {
		for _, name := range request.Include {
			d.hosts = append(d.hosts, host{name: name})
		}
	}
	if d.hosts == nil {
		return nil
	}
	included, excluded := setOf(request.Include), setOf(d.exclude)
	d.hosts, d.exclude = slices.DeleteFunc(d.hosts, func(h host) bool { return excluded[h.name] || len(included) > 0 && !included[h.name] }), nil
	if len(d.hosts) < max(d.nodes, 1) {
		return refuse("the job needs %d or more nodes, but may use only %d", max(d.nodes, 1), len(d.hosts))
	}
	return nil
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// settle works out the counts that were left open, as the launcher would. The network has every host.
func (d *demand) settle(network *cluster.Network) {
	nodes := cmp.Or(d.nodes, len(d.hosts))
	if d.shape == launchfile.Equal && d.perNode == 0 {
		d.perNode = max(d.ranks/max(nodes, 1), 1)
	}
	for i, h := range d.hosts {
		node, _ := network.Node(h.name)
		d.hosts[i].slots = cmp.Or(d.perNode, h.slots, network.Nodes()[node].CPUs/d.cpusPerRank)
	}
	room := d.roomUpTo(cluster.MaxCPUs)
	switch {
	case d.ranks > 0:
	case d.perNode > 0:
		d.ranks = d.perNode * nodes
	case d.usualRanks != nil:
		d.ranks = d.usualRanks(nodes)
	default:
		d.ranks = room
	}
	if d.overfill && 0 < room && room < d.ranks {
		for i := range d.hosts {
			d.hosts[i].slots *= divideUp(d.ranks, room)
		}
		d.perNode, d.spread = 0, true
	}
	if d.perNode == 0 && 0 < d.nodes && d.nodes < len(d.hosts) {
		d.perNode = divideUp(d.ranks, d.nodes)
	} else if d.perNode == 0 && d.spread {
		level := sort.Search(cluster.MaxCPUs, func(most int) bool { return d.roomUpTo(most) >= d.ranks })
		for i, h := range d.hosts {
			d.hosts[i].slots = min(h.slots, level)
		}
	}
}

// roomUpTo counts the ranks that fit with at most so many on a host.
func (d *demand) roomUpTo(most int) (ranks int) {
	for _, h := range d.hosts {
		ranks += min(h.slots, most)
	}
	return ranks
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// complete returns the request with the launcher's counts and hosts in it.
func (d *demand) complete(request client.PlacementRequest) client.PlacementRequest {
	request.Ranks, request.RanksPerNode, request.CPUsPerRank = d.ranks, d.perNode, d.cpusPerRank
	request.Include, request.Exclude = namesOf(d.hosts), d.exclude
	return request
}

// slotsOnServer returns the ranks per node that stand for the slots, or zero if the nodes' CPUs do.
// A server takes one count for all nodes, and gives each rank CPUs of its own.
func (d *demand) slotsOnServer(network *cluster.Network) (perNode int, err error) {
	fitting := func(h host) int {
		node, _ := network.Node(h.name)
		return network.Nodes()[node].CPUs / d.cpusPerRank
	}
	if perNode = d.perNode; perNode == 0 && slices.ContainsFunc(d.hosts, func(h host) bool { return h.slots < fitting(h) }) {
		if slices.ContainsFunc(d.hosts, func(h host) bool { return h.slots != d.hosts[0].slots }) {
			return 0, errors.New("the hosts have unequal slots")
		}
		perNode = min(d.hosts[0].slots, d.ranks)
	}
	room := 0
	for _, h := range d.hosts {
		if fitting(h) >= min(perNode, d.ranks) {
			room += cmp.Or(perNode, fitting(h))
		}
	}
	if room < d.ranks && d.ranks <= d.roomUpTo(cluster.MaxCPUs) {
		return 0, errors.New("the job needs more slots than the hosts have cores")
	}
	return perNode, nil
}

// view returns the network as the launcher sees it: its hosts come first, so that
// their order is the baseline, and have the CPUs of their slots.
func (d *demand) view(network *cluster.Network) (*cluster.Network, error) {
	c := network.Cluster()
	c.Nodes = nil
	for _, h := range d.hosts {
		number, _ := network.Node(h.name)
		node := network.Nodes()[number]
		node.CPUs = min(h.slots*d.cpusPerRank, cluster.MaxCPUs)
		c.Nodes = append(c.Nodes, node)
	}
	named := setOf(namesOf(d.hosts))
	c.Nodes = append(c.Nodes, slices.DeleteFunc(slices.Clone(network.Nodes()), func(node cluster.Node) bool { return named[node.Name] })...)
	return cluster.NewNetwork(c)
}
