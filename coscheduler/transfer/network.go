package transfer

import (
	"cmp"
	"fmt"
	"math"

	"github.com/huddle-sched/huddle/cluster"
)

// Network is what flows cross. It needs Known, PortRate or both.
type Network struct {
	// Known, if nil, is one switch with a port for any name.
	Known *cluster.Network
	// PortRate, if set, is the most that any port carries.
	PortRate cluster.Mbps
	// oneStream plans for a mover, which has one TCP stream for a pair, and gains nothing
	// by sparing an uplink that no test could fill.
	oneStream bool
}

// The directions of a link. Link number 2v+direction joins vertex v to its parent.
const (
	up = iota
	down
)

var unlimited = cluster.Mbps(math.Inf(1))

// router finds the paths of a Network.
type router struct {
	Network
	vertices    map[string]int
	unreachable map[[2]int]bool
	// fastestPair stands for a node's port where there is no tree.
	fastestPair map[string]cluster.Mbps
	above       [2][]int
}

// route is the path of one pair of nodes.
type route struct {
	rate  cluster.Mbps
	ports [2]cluster.Mbps
	// switches are those whose uplinks the path takes in each direction, lowest first.
	switches [2][]int
}

func newRouter(network Network) *router {
	r := &router{Network: network, vertices: map[string]int{}, unreachable: map[[2]int]bool{}, fastestPair: map[string]cluster.Mbps{}}
	r.PortRate = cmp.Or(r.PortRate, unlimited)
	if r.Known == nil {
		return r
	}
	for _, ends := range r.Known.Unreachable() {
		r.unreachable[ends], r.unreachable[[2]int{ends[1], ends[0]}] = true, true
	}
	for _, pair := range r.Known.Cluster().Links {
		r.fastestPair[pair.From] = max(r.fastestPair[pair.From], pair.Bandwidth)
		r.fastestPair[pair.To] = max(r.fastestPair[pair.To], pair.Bandwidth)
	}
	return r
}

// ends returns the vertices of a flow's nodes.
func (r *router) ends(flow Flow) (ends [2]int, err error) {
	for side, name := range [2]string{flow.Src, flow.Dst} {
		var known bool
		if r.Known != nil {
			if ends[side], known = r.Known.Node(name); !known {
				return ends, fmt.Errorf("the cluster has no node %.80q", name)
			}
		} else if ends[side], known = r.vertices[name]; !known {
			ends[side] = len(r.vertices)
			r.vertices[name] = ends[side]
		}
	}
	if r.unreachable[ends] {
		return ends, fmt.Errorf("%s cannot reach %s", flow.Src, flow.Dst)
	}
	return ends, nil
}

// route's result holds until the next call.
func (r *router) route(ends [2]int) route {
	path := route{rate: r.PortRate, ports: [2]cluster.Mbps{r.PortRate, r.PortRate}}
	switch {
	case r.Known == nil:
	case r.Known.IsTree():
		path.switches = r.climb(ends)
		for side, node := range ends {
			path.ports[side] = min(r.PortRate, r.Known.Uplink(node).Bandwidth)
			path.rate = min(path.rate, r.flowRate(r.Known.Uplink(node)))
			for _, vertex := range path.switches[side] {
				path.rate = min(path.rate, r.flowRate(r.Known.Uplink(vertex)))
			}
		}
	default:
		link := cluster.Link{Bandwidth: cmp.Or(r.fastestPair[r.Known.Name(ends[up])], cluster.Worst(nil).Bandwidth)}
		if ends[up] != ends[down] {
			link = r.Known.Path(ends[up], ends[down])
		}
		path.rate = min(path.rate, r.flowRate(link))
		for side, node := range ends {
			path.ports[side] = min(r.PortRate, max(link.Bandwidth, r.fastestPair[r.Known.Name(node)]))
		}
	}
	return path
}

// climb lists the switches above each end, short of the lowest that is above both.
func (r *router) climb(ends [2]int) [2][]int {
	for side, node := range ends {
		r.above[side] = r.above[side][:0]
		for vertex := r.Known.Parent(node); vertex != cluster.NoParent; vertex = r.Known.Parent(vertex) {
			r.above[side] = append(r.above[side], vertex)
		}
	}
	from, to := r.above[up], r.above[down]
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	return [2][]int{from, to}
}

func (r *router) flowRate(link cluster.Link) cluster.Mbps {
	if r.oneStream && link.SingleFlow > 0 {
		return min(link.SingleFlow, link.Bandwidth)
	}
	return link.Bandwidth
}

func (r *router) uplinkCapacity(vertex int) cluster.Mbps {
	link := r.Known.Uplink(vertex)
	if r.oneStream && link.Origin == cluster.LowerBound {
		return unlimited
	}
	return link.Bandwidth
}
