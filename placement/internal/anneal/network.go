package anneal

import (
	"math"

	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// The routes between all hosts are kept in a table, up to these sizes.
	maxTabledTreeHosts = 1024
	maxTabledPairHosts = 512
)

// route is a link, or the path between two hosts, in integer prices.
type route struct {
	latency, perByte int32
	// top is the vertex at the upper end of a link, or at which a path turns down.
	top int32
}

// network is a site in integer prices. Its vertices are the hosts, and then the
// switches, parents first. On pairs there is one switch, and uplinks are ports.
type network struct {
	site   *topology.Site
	isTree bool
	hosts  int32
	// worst is the path that costs maxPrice.
	worst   topology.Link
	uplinks []route
	// routes is by two hosts. It is nil if there are too many.
	routes []route
}

func newNetwork(site *topology.Site, worst topology.Link) network {
	n := network{site: site, isTree: site.Topology.IsTree(), hosts: int32(len(site.Hosts)), worst: worst}
	switches, maxTabled := site.Switches, int32(maxTabledTreeHosts)
	if !n.isTree {
		switches, maxTabled = switches[:1], maxTabledPairHosts
	}
	for host, leaf := range site.Leaf {
		n.uplinks = append(n.uplinks, n.price(site.Uplink(int32(host)), n.hosts+min(leaf, int32(len(switches)-1))))
	}
	for _, at := range switches {
		n.uplinks = append(n.uplinks, n.price(at.Uplink, n.hosts+at.Parent))
	}
	n.uplinks[n.hosts] = route{top: topology.None}
	if n.hosts <= maxTabled {
		n.tabulate()
	}
	return n
}

func (n *network) price(link topology.Link, top int32) route {
	round := func(value, worst float64) int32 {
		if worst == 0 {
			return 0
		}
		return int32(math.Round(min(value/worst, 1) * maxPrice))
	}
	return route{latency: round(link.Latency, n.worst.Latency), perByte: round(link.PerByte, n.worst.PerByte), top: top}
}

func (n *network) tabulate() {
	routes := make([]route, n.hosts*n.hosts)
	for from := range n.hosts {
		for to := range n.hosts {
			if to < from && !n.isTree {
				routes[from*n.hosts+to] = routes[to*n.hosts+from]
			} else {
				routes[from*n.hosts+to] = n.route(from, to)
			}
		}
	}
	n.routes = routes
}

// route prices the path between two hosts. A pair costs the mean of its two directions.
func (n *network) route(from, to int32) route {
	switch {
	case n.routes != nil:
		return n.routes[from*n.hosts+to]
	case from == to:
		return route{top: from}
	case !n.isTree:
		t, a, b := n.site.Topology, n.site.Hosts[from].Node, n.site.Hosts[to].Node
		out, back := t.Path(a, b), t.Path(b, a)
		return n.price(topology.Link{Latency: (out.Latency + back.Latency) / 2, PerByte: (out.PerByte + back.PerByte) / 2}, n.hosts)
	}
	near, far := n.uplinks[from], n.uplinks[to]
	path := route{latency: near.latency + far.latency, perByte: max(near.perByte, far.perByte)}
	for from, to = near.top, far.top; from != to; {
		lower := n.uplinks[max(from, to)]
		path.latency, path.perByte = path.latency+lower.latency, max(path.perByte, lower.perByte)
		from, to = min(from, to), lower.top
	}
	path.top = from
	return path
}
