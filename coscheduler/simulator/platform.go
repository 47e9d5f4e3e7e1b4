package simulator

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/contention"
)

// The default platform's figures.
const (
	DefaultBandwidth     = cluster.Mbps(1000)
	DefaultLatency       = 50 * time.Microsecond
	DefaultEagerLimit    = 64 * cluster.KiB
	DefaultContextSwitch = 5 * time.Microsecond
	// DefaultQuantum is about what Linux gives each of two busy processes at a time.
	DefaultQuantum = 4 * time.Millisecond
	DefaultPool    = cluster.MiB
)

// Platform is the hardware, the operating system and the message library that jobs run on.
type Platform struct {
	Network *cluster.Network
	// Machines is by node. The last one stands for all further nodes too.
	Machines []Machine
	// Bandwidth, if set, is that of the fastest node's link. All other links are scaled with it.
	Bandwidth cluster.Mbps
	// Latency, if set, replaces that of every path.
	Latency *time.Duration
	// Buses, if set, replaces fair sharing by Dimemas's links and buses. Zero buses are no limit.
	Buses *int
	// Collectives, if set, prices collectives by Dimemas's formula and sends no messages for them.
	Collectives Stages
	// Mapping, if set, returns the node of each rank of a job. After nil the job may go anywhere.
	Mapping func(ranks int) []int

	// EagerLimit is the least size at which a message waits for its receive.
	EagerLimit cluster.Bytes
	// Buffers, if set, limits messages by credits for each node's Pool.
	Buffers Buffers
	Pool    cluster.Bytes

	ContextSwitch time.Duration
	// Quantum is how long, on average, a node's own scheduler lets a process run while others want its CPU.
	Quantum time.Duration
}

// Machine is what a cluster file does not say of a node.
type Machine struct {
	// Speed divides the time that computing takes.
	Speed float64
	// Startup is CPU time that each end spends on a message between nodes, and LocalStartup on one within the node.
	Startup, LocalStartup time.Duration
	// LocalBandwidth is between the ranks of the node. Zero is no limit.
	LocalBandwidth cluster.Mbps
	// InLinks and OutLinks count only with buses.
	InLinks, OutLinks int
}

// NewPlatform has the default figures.
func NewPlatform(network *cluster.Network) Platform {
	return Platform{
		Network: network, Machines: []Machine{{Speed: 1, InLinks: 1, OutLinks: 1}},
		EagerLimit: DefaultEagerLimit, Pool: DefaultPool, ContextSwitch: DefaultContextSwitch, Quantum: DefaultQuantum,
	}
}

// Star is nodes with so many CPUs each, around an ideal switch.
func Star(cpus []int, bandwidth cluster.Mbps, latency time.Duration) (*cluster.Network, error) {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "switch"}}, Nodes: make([]cluster.Node, len(cpus))}
	uplink := &cluster.Uplink{To: "switch", Link: cluster.Link{
		Bandwidth: bandwidth, Latency: cluster.Microseconds(float64(latency) / float64(time.Microsecond) / 2),
	}}
	for i := range c.Nodes {
		c.Nodes[i] = cluster.Node{Name: fmt.Sprint("n", i), CPUs: cpus[i], Uplink: uplink}
	}
	return cluster.NewNetwork(c)
}

// CPUs counts those of all nodes.
func (p *Platform) CPUs() (sum int) {
	for _, node := range p.Network.Nodes() {
		sum += node.CPUs
	}
	return sum
}

// FastestLink returns the bandwidth of the fastest node's link.
func (p *Platform) FastestLink() cluster.Mbps {
	return contention.NewWires(p.Network, p.Bandwidth).Fastest()
}

func (p *Platform) machine(node int) *Machine { return &p.Machines[min(node, len(p.Machines)-1)] }
