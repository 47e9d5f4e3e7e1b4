package cluster

import (
	"errors"
	"fmt"
	"slices"
)

// MaxDepth limits the links between a node and the root.
const MaxDepth = 32

type tree struct {
	root     int
	parent   []int
	depth    []int
	children [][]int
	uplink   []Link
}

// withAssumedUplinks gives a cluster that says nothing of its network a single switch.
func withAssumedUplinks(c Cluster) Cluster {
	if len(c.Switches) > 0 || slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Uplink != nil }) {
		return c
	}
	root := "root"
	for slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Name == root }) {
		root += "-switch"
	}
	c.Switches = []Switch{{Name: root}}
	c.Nodes = slices.Clone(c.Nodes)
	for i := range c.Nodes {
		c.Nodes[i].Uplink = &Uplink{To: root, Link: Worst(nil)}
	}
	return c
}

func newTree(n *Network) (*tree, error) {
	size, nodes := n.Vertices(), len(n.cluster.Nodes)
	t := &tree{
		root:     NoParent,
		parent:   make([]int, size),
		depth:    make([]int, size),
		children: make([][]int, size),
		uplink:   make([]Link, size),
	}
	for vertex := range size {
		uplink := n.listedUplink(vertex)
		switch {
		case uplink != nil:
			parent, known := n.vertex[uplink.To]
			if !known || parent < nodes {
				return nil, n.vertexError(vertex, "uplink.to", fmt.Errorf("there is no switch %q", uplink.To))
			}
			t.parent[vertex], t.uplink[vertex] = parent, uplink.Link
			t.children[parent] = append(t.children[parent], vertex)
		case vertex < nodes:
			return nil, n.vertexError(vertex, "uplink", errors.New("missing: in a tree every node has one"))
		case t.root != NoParent:
			return nil, n.vertexError(vertex, "uplink", fmt.Errorf("missing, and %q is already the root", n.Name(t.root)))
		default:
			t.root, t.parent[vertex] = vertex, NoParent
		}
	}
	for vertex := range size {
		for above := t.parent[vertex]; above != NoParent; above = t.parent[above] {
			if t.depth[vertex]++; t.depth[vertex] > MaxDepth {
				return nil, n.vertexError(vertex, "uplink", fmt.Errorf("the uplinks above it form a loop or more than %d levels", MaxDepth))
			}
		}
	}
	return t, nil
}

func (n *Network) listedUplink(vertex int) *Uplink {
	if vertex < len(n.cluster.Nodes) {
		return n.cluster.Nodes[vertex].Uplink
	}
	return n.cluster.Switches[vertex-len(n.cluster.Nodes)].Uplink
}

func (t *tree) path(from, to int) Link {
	var path Link
	for from != to {
		if t.depth[from] < t.depth[to] {
			from, to = to, from
		}
		link := t.uplink[from]
		path.Latency += link.Latency
		path.Stale = path.Stale || link.Stale
		if path.Bandwidth == 0 || link.Bandwidth < path.Bandwidth {
			path.Bandwidth, path.Origin, path.MeasuredAt = link.Bandwidth, link.Origin, link.MeasuredAt
		}
		from = t.parent[from]
	}
	return path
}
