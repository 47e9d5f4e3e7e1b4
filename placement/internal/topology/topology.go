// Package topology holds a network in the form that planning needs: flat arrays, in seconds.
package topology

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// None stands for a missing vertex, such as the root's parent.
const None = cluster.NoParent

// Link prices a link or a whole path.
type Link struct {
	Latency float64 // seconds a message
	PerByte float64 // seconds a byte
}

// Unusable is worse than any real link, yet finite, so that an empty volume on it is free.
var Unusable = Link{Latency: math.MaxFloat32, PerByte: math.MaxFloat32}

// Least returns the better of each of two links' figures.
func (l Link) Least(other Link) Link {
	return Link{Latency: Smaller(l.Latency, other.Latency), PerByte: Smaller(l.PerByte, other.PerByte)}
}

// Then returns the path that crosses l and then next.
func (l Link) Then(next Link) Link {
	return Link{Latency: l.Latency + next.Latency, PerByte: Larger(l.PerByte, next.PerByte)}
}

// Seconds is what a volume of traffic costs on the link.
func (l Link) Seconds(messages, bytes float64) float64 {
	// Here and throughout the engine, float64() around a product forbids a fused
	// multiply-add, which only some machines have and which rounds differently.
	return float64(messages*l.Latency) + float64(bytes*l.PerByte)
}

// Larger is max for numbers that are never NaN, and much faster in inner loops.
func Larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

// Smaller is min for numbers that are never NaN.
func Smaller(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

const (
	secondsPerMicrosecond = 1e-6
	bytesPerMegabit       = 1e6 / 8
	// leastFreeShare is what a job is taken to win of a link that others fill.
	leastFreeShare = 0.2
)

func price(link cluster.Link) Link {
	return Link{
		Latency: float64(float64(link.Latency) * secondsPerMicrosecond),
		PerByte: 1 / (float64(link.Bandwidth) * bytesPerMegabit),
	}
}

// priceLoaded prices only the capacity that foreign traffic leaves.
func priceLoaded(link cluster.Link) Link {
	link.Bandwidth = max(link.Bandwidth-link.Load, link.Bandwidth*leastFreeShare)
	return price(link)
}

// Topology is an immutable tree over the nodes. Vertices are numbered as in
// cluster.Network. For a network of pairs the tree is a fitted guide, a node's
// uplink is its port, and Path gives the true figures.
type Topology struct {
	Network *cluster.Network
	Parent  []int32
	Depth   []int32
	Uplink  []Link
	// Order lists the nodes switch after switch; Position is its inverse.
	Order, Position []int32

	pairs  *pairTable
	broken map[[2]int32]bool
}

// New returns the network as built, and as foreign traffic leaves it. They are
// the same value when no link is loaded.
func New(network *cluster.Network) (plain, loaded *Topology) {
	plain = &Topology{Network: network, broken: map[[2]int32]bool{}}
	for _, pair := range network.Unreachable() {
		plain.broken[[2]int32{int32(min(pair[0], pair[1])), int32(max(pair[0], pair[1]))}] = true
	}
	if !network.IsTree() {
		return plain, plain.fitPairs()
	}
	busy := make([]Link, network.Vertices())
	plain.Uplink = make([]Link, network.Vertices())
	for vertex := range network.Vertices() {
		plain.Parent = append(plain.Parent, int32(network.Parent(vertex)))
		if vertex != network.Root() {
			plain.Uplink[vertex], busy[vertex] = price(network.Uplink(vertex)), priceLoaded(network.Uplink(vertex))
		}
	}
	plain.index()
	if slices.Equal(busy, plain.Uplink) {
		return plain, plain
	}
	copied := *plain
	copied.Uplink = busy
	return plain, &copied
}

// index derives Depth, Order and Position from Parent.
func (t *Topology) index() {
	children := make([][]int32, len(t.Parent))
	var roots []int32
	for vertex, parent := range t.Parent {
		if parent == None {
			roots = append(roots, int32(vertex))
		} else {
			children[parent] = append(children[parent], int32(vertex))
		}
	}
	t.Depth = make([]int32, len(t.Parent))
	t.Position = make([]int32, len(t.Network.Nodes()))
	var visit func(vertices []int32, depth int32)
	visit = func(vertices []int32, depth int32) {
		for _, vertex := range vertices {
			t.Depth[vertex] = depth
			if int(vertex) < len(t.Position) {
				t.Position[vertex] = int32(len(t.Order))
				t.Order = append(t.Order, vertex)
			}
			visit(children[vertex], depth+1)
		}
	}
	visit(roots, 0)
}

// Shared returns the topology with each vertex's uplink shared with that many other jobs.
func (t *Topology) Shared(others []float64) *Topology {
	shared := *t
	shared.Uplink = slices.Clone(t.Uplink)
	for vertex, jobs := range others {
		shared.Uplink[vertex].PerByte *= 1 + jobs
	}
	return &shared
}

// IsTree reports whether the tree is the real network, not a guide to pairs.
func (t *Topology) IsTree() bool { return t.pairs == nil }

// Path prices the way from one node to another.
func (t *Topology) Path(from, to int32) Link {
	if from == to {
		return Link{}
	}
	if t.pairs != nil {
		path := t.pairs.path(from, to)
		path.PerByte = Larger(path.PerByte, Larger(t.Uplink[from].PerByte, t.Uplink[to].PerByte))
		return path
	}
	var path Link
	for from != to {
		if t.Depth[from] < t.Depth[to] {
			from, to = to, from
		}
		path, from = path.Then(t.Uplink[from]), t.Parent[from]
	}
	return path
}

// HasBroken reports whether any pair of nodes is unreachable.
func (t *Topology) HasBroken() bool { return len(t.broken) > 0 }

// Broken reports whether two nodes cannot exchange traffic.
func (t *Topology) Broken(a, b int32) bool { return t.broken[[2]int32{min(a, b), max(a, b)}] }
