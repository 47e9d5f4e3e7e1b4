package cluster

import "slices"

// NoParent is the parent of a tree's root.
const NoParent = -1

// Network is a checked, immutable Cluster, indexed for planning.
//
// Its vertices are numbered: the nodes first, in listed order, then the switches.
// A cluster with neither switches, links nor positions is one assumed switch.
type Network struct {
	cluster     Cluster
	vertex      map[string]int
	unreachable [][2]int
	tree        *tree
	pairs       *pairs
}

// NewNetwork checks c and indexes it. The caller must not change c afterwards.
func NewNetwork(c Cluster) (*Network, error) {
	if err := validate(c); err != nil {
		return nil, err
	}
	asPairs := len(c.Links) > 0 || slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Position != nil })
	if !asPairs {
		c = withAssumedUplinks(c)
	}
	n := &Network{cluster: c}
	if err := n.indexNames(); err != nil {
		return nil, err
	}
	for i, ends := range c.Unreachable {
		pair, err := n.resolve(ends)
		if err != nil {
			return nil, fieldError("unreachable", i, "", err)
		}
		n.unreachable = append(n.unreachable, pair)
	}
	var err error
	if asPairs {
		n.pairs, err = newPairs(n)
	} else {
		n.tree, err = newTree(n)
	}
	if err != nil {
		return nil, err
	}
	return n, nil
}

// Cluster returns the description. The caller must not change it.
func (n *Network) Cluster() Cluster { return n.cluster }

// Nodes returns the nodes in listed order. The caller must not change them.
func (n *Network) Nodes() []Node { return n.cluster.Nodes }

// Vertices counts the nodes and the switches.
func (n *Network) Vertices() int { return len(n.cluster.Nodes) + len(n.cluster.Switches) }

// Name returns the name of a node or switch.
func (n *Network) Name(vertex int) string {
	if vertex < len(n.cluster.Nodes) {
		return n.cluster.Nodes[vertex].Name
	}
	return n.cluster.Switches[vertex-len(n.cluster.Nodes)].Name
}

// Node returns the number of the named node.
func (n *Network) Node(name string) (int, bool) {
	vertex, ok := n.vertex[name]
	return vertex, ok && vertex < len(n.cluster.Nodes)
}

// Vertex returns the number of the named node or switch.
func (n *Network) Vertex(name string) (int, bool) {
	vertex, ok := n.vertex[name]
	return vertex, ok
}

// Unreachable lists the pairs of nodes that cannot exchange traffic.
func (n *Network) Unreachable() [][2]int { return n.unreachable }

// IsTree reports whether Root, Parent, Children and Uplink may be called.
func (n *Network) IsTree() bool { return n.tree != nil }

// Root returns the top switch.
func (n *Network) Root() int { return n.tree.root }

// Parent returns the switch above a vertex, or NoParent.
func (n *Network) Parent(vertex int) int { return n.tree.parent[vertex] }

// Children returns the vertices below a switch, in rising order.
func (n *Network) Children(vertex int) []int { return n.tree.children[vertex] }

// Uplink returns the link from a vertex to its parent.
func (n *Network) Uplink(vertex int) Link { return n.tree.uplink[vertex] }

// Path returns the latency and bandwidth from one node to another, different one.
func (n *Network) Path(from, to int) Link {
	if n.tree != nil {
		return n.tree.path(from, to)
	}
	return n.pairs.path(from, to)
}
