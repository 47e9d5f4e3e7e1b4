// Package contention decides how long messages take that want the network at the same time.
package contention

import (
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

// Model shares a network among messages. Latency is not its concern.
type Model interface {
	// Carry fires done once the bytes have passed from one node to another, or out of a node and back into it.
	Carry(from, to int, bytes int64, done events.Handler)
}

// Wires is a network with its figures scaled.
type Wires struct {
	network *cluster.Network
	// bandwidthScale multiplies every link.
	bandwidthScale float64
	ports          []cluster.Link
}

// NewWires scales all links alike, so that the fastest node's has the given bandwidth. Zero leaves them as they are.
func NewWires(network *cluster.Network, fastest cluster.Mbps) *Wires {
	w := &Wires{network: network, bandwidthScale: 1, ports: portsOf(network)}
	if fastest > 0 {
		w.bandwidthScale = float64(fastest / w.Fastest())
	}
	return w
}

// portsOf gives each node its uplink or, on a network of pairs, half the latency and all the bandwidth of its best pair.
func portsOf(network *cluster.Network) []cluster.Link {
	ports := make([]cluster.Link, len(network.Nodes()))
	if network.IsTree() {
		for node := range ports {
			ports[node] = network.Uplink(node)
		}
		return ports
	}
	consider := func(node int, path cluster.Link) {
		if path.Latency /= 2; path.Bandwidth > ports[node].Bandwidth {
			ports[node] = path
		}
	}
	for _, pair := range network.Cluster().Links {
		for _, name := range []string{pair.From, pair.To} {
			node, _ := network.Node(name)
			consider(node, pair.Link)
		}
	}
	for node := range ports {
		consider(node, network.Path(node, (node+1)%len(ports)))
	}
	return ports
}

// Fastest returns the bandwidth of the fastest node's link.
func (w *Wires) Fastest() (fastest cluster.Mbps) {
	for _, port := range w.ports {
		fastest = max(fastest, port.Bandwidth)
	}
	return fastest * cluster.Mbps(w.bandwidthScale)
}

// path from a node to itself leads up its own link and down again.
func (w *Wires) path(from, to int) cluster.Link {
	if from == to {
		return cluster.Link{Latency: 2 * w.ports[from].Latency, Bandwidth: w.ports[from].Bandwidth}
	}
	return w.network.Path(from, to)
}

// Latency is one way.
func (w *Wires) Latency(from, to int) time.Duration {
	latency := w.ports[from].Latency + w.ports[to].Latency
	if !w.network.IsTree() || w.network.Parent(from) != w.network.Parent(to) {
		latency = w.path(from, to).Latency
	}
	return events.Nanoseconds(float64(latency) * float64(time.Microsecond))
}

func (w *Wires) rate(bandwidth cluster.Mbps) float64 {
	return BytesPerNanosecond(bandwidth) * w.bandwidthScale
}

// BytesPerNanosecond converts a bandwidth.
func BytesPerNanosecond(bandwidth cluster.Mbps) float64 {
	const bitsPerByte = 8
	return float64(bandwidth) / bitsPerByte / float64(time.Microsecond)
}
