// Package emunet slows real loopback connections down to the links of a
// described tree, so that one unprivileged process can play a racked cluster.
package emunet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Network is a tree of emulated links. Its nodes are told apart by their addresses.
type Network struct {
	tree   *cluster.Network
	nodeAt map[string]int

	mu       sync.Mutex
	up, down []link
}

// link is one direction of a link: a queue that drains at a fixed rate.
type link struct {
	bytesPerSecond float64
	freeAt         time.Time
}

// New emulates a tree whose nodes each have a loopback address.
func New(description cluster.Cluster) (*Network, error) {
	tree, err := cluster.NewNetwork(description)
	if err != nil {
		return nil, err
	}
	size := tree.Vertices()
	n := &Network{tree: tree, nodeAt: map[string]int{}, up: make([]link, size), down: make([]link, size)}
	for vertex := range size {
		n.Shape(tree.Name(vertex), tree.Uplink(vertex).Bandwidth)
	}
	for i, node := range tree.Nodes() {
		n.nodeAt[node.Address] = i
	}
	return n, nil
}

// Shape changes the rate of a node's or a switch's uplink.
func (n *Network) Shape(name string, rate cluster.Mbps) {
	n.mu.Lock()
	defer n.mu.Unlock()
	vertex, _ := n.tree.Vertex(name)
	n.up[vertex].bytesPerSecond = float64(rate) * 1e6 / 8
	n.down[vertex].bytesPerSecond = n.up[vertex].bytesPerSecond
}

// Dialer returns a dial function whose connections start at the named node.
func (n *Network) Dialer(name string) func(ctx context.Context, address string) (net.Conn, error) {
	from, _ := n.tree.Node(name)
	return func(ctx context.Context, address string) (net.Conn, error) {
		target, err := netip.ParseAddrPort(address)
		to, known := n.nodeAt[target.Addr().String()]
		if err != nil || !known {
			return nil, fmt.Errorf("the emulated network has no node at %s", address)
		}
		raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		oneWay := time.Duration(float64(n.tree.Path(from, to).Latency) * float64(time.Microsecond))
		return &conn{Conn: raw, network: n, path: n.path(from, to), roundTrip: 2 * oneWay}, nil
	}
}

func (n *Network) path(from, to int) []*link {
	above := map[int]bool{}
	for vertex := from; vertex != cluster.NoParent; vertex = n.tree.Parent(vertex) {
		above[vertex] = true
	}
	var path []*link
	for ; !above[to]; to = n.tree.Parent(to) {
		path = append(path, &n.down[to])
	}
	for ; from != to; from = n.tree.Parent(from) {
		path = append(path, &n.up[from])
	}
	return path
}

// enqueue books up to most bytes on each link of a path, and returns how many and when they arrive.
func (n *Network) enqueue(path []*link, most int) (bytes int, arrival time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	bytes, arrival = most, time.Now()
	for _, l := range path {
		bytes = min(bytes, max(minPacketBytes, int(l.bytesPerSecond*packetTime.Seconds())))
	}
	now := arrival
	for _, l := range path {
		l.freeAt = later(l.freeAt, now).Add(time.Duration(float64(bytes) / l.bytesPerSecond * float64(time.Second)))
		arrival = later(arrival, l.freeAt)
	}
	return bytes, arrival
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
