// Package cluster is Huddle's vocabulary: nodes, their resources, and the network between them.
//
// A Cluster is the description that files and the REST API carry. A Network is
// that description checked and indexed for planning.
package cluster

// Cluster describes nodes and their network, either as a tree (Switches and
// uplinks) or as pairs (Links and positions).
type Cluster struct {
	Switches    []Switch `json:"switches,omitempty" doc:"The switches of a tree. The root has no uplink."`
	Nodes       []Node   `json:"nodes"`
	Links       []Pair   `json:"links,omitempty" doc:"Paths between two nodes, where there is no tree. A pair given one way holds both ways."`
	Unreachable []Ends   `json:"unreachable,omitempty" doc:"Pairs of nodes that cannot exchange traffic."`
}

// Switch is an inner vertex of the tree.
type Switch struct {
	Name   string  `json:"name"`
	Uplink *Uplink `json:"uplink,omitempty"`
}

// Node is a machine that can hold ranks.
type Node struct {
	Name     string            `json:"name"`
	Address  string            `json:"address,omitempty" doc:"The node's address on the network that jobs use."`
	CPUs     int               `json:"cpus" doc:"Physical cores."`
	Memory   Bytes             `json:"memory,omitempty"`
	GPUs     int               `json:"gpus,omitempty"`
	Arch     string            `json:"arch,omitempty" doc:"Processor architecture, such as amd64. A job stays on one."`
	CPUMHz   int               `json:"cpu_mhz,omitempty" doc:"Top clock rate. Placement prefers nodes of like speed."`
	Labels   map[string]string `json:"labels,omitempty"`
	Origin   Origin            `json:"origin,omitempty" doc:"\"measured\" when a probe reports this node."`
	Uplink   *Uplink           `json:"uplink,omitempty"`
	Position *Position         `json:"position,omitempty"`
}

// Uplink joins a node or a switch to the switch above it.
type Uplink struct {
	To string `json:"to"`
	Link
}

// Ends names the two nodes of a path.
type Ends struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Pair is the whole path between two nodes.
type Pair struct {
	Ends
	Link
}
