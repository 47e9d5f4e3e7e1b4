package plantest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
)

// balancingPasses makes the ports' loads agree to within rounding.
const balancingPasses = 200

// Node names a node by its number.
func Node(number int) string { return "n" + strconv.Itoa(number) }

// Source makes flows whose sizes are log-normal.
type Source struct {
	*rand.Rand
	MeanBytes float64
}

// NewSource returns a Source that always makes the same flows for a seed.
func NewSource(seed uint64, meanBytes float64) Source {
	return Source{rand.New(rand.NewPCG(seed, 0)), meanBytes}
}

func (s Source) flow(src, dst int) transfer.Flow {
	return transfer.Flow{Src: Node(src), Dst: Node(dst), Bytes: 1 + int64(s.MeanBytes*math.Exp(s.NormFloat64()-0.5))}
}

// Random joins nodes that are all equally likely.
func (s Source) Random(nodes, count int) (flows []transfer.Flow) {
	for range count {
		flows = append(flows, s.flow(s.IntN(nodes), s.IntN(nodes)))
	}
	return flows
}

// Skewed joins nodes by a power law, so that a few send and receive most.
func (s Source) Skewed(nodes, count int) (flows []transfer.Flow) {
	pick := func() int { return int(math.Pow(float64(nodes+1), s.Float64())) - 1 }
	for range count {
		flows = append(flows, s.flow(pick(), nodes-1-pick()))
	}
	return flows
}

// AllToAll has a flow from each node to each other.
func (s Source) AllToAll(nodes int) (flows []transfer.Flow) {
	for i := range nodes * nodes {
		if i/nodes != i%nodes {
			flows = append(flows, s.flow(i/nodes, i%nodes))
		}
	}
	return flows
}

// Gather has a flow to the first node from each other.
func (s Source) Gather(nodes int) (flows []transfer.Flow) {
	for src := 1; src < nodes; src++ {
		flows = append(flows, s.flow(src, 0))
	}
	return flows
}

// Regular gives each node this many flows out and in.
func (s Source) Regular(nodes, degree int) (flows []transfer.Flow) {
	for range degree {
		for src, dst := range s.Perm(nodes) {
			flows = append(flows, s.flow(src, dst))
		}
	}
	return flows
}

// Balanced scales the flows until every port has the same load, which leaves a plan no slack.
func (s Source) Balanced(flows []transfer.Flow) []transfer.Flow {
	sizes, ports, numbers := make([]float64, len(flows)), make([][2]int, len(flows)), map[string]int{}
	for i, flow := range flows {
		sizes[i] = float64(flow.Bytes)
		for side, name := range []string{flow.Src, flow.Dst} {
			if _, seen := numbers[name]; !seen {
				numbers[name] = len(numbers)
			}
			ports[i][side] = numbers[name]
		}
	}
	for pass := range balancingPasses {
		loads := make([]float64, len(numbers))
		for i, size := range sizes {
			loads[ports[i][pass%2]] += size
		}
		for i := range sizes {
			sizes[i] *= s.MeanBytes * float64(len(flows)) / float64(len(numbers)) / loads[ports[i][pass%2]]
			flows[i].Bytes = int64(sizes[i])
		}
	}
	return flows
}

// Racks returns a tree of equal racks, filled in the order of the nodes' numbers.
func Racks(racks, hosts int, host, uplink cluster.Mbps) transfer.Network {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "spine"}}}
	for rack := range racks {
		name := fmt.Sprint("rack", rack)
		c.Switches = append(c.Switches, cluster.Switch{Name: name, Uplink: &cluster.Uplink{To: "spine", Link: cluster.Link{Bandwidth: uplink}}})
		for range hosts {
			c.Nodes = append(c.Nodes, cluster.Node{Name: Node(len(c.Nodes)), Uplink: &cluster.Uplink{To: name, Link: cluster.Link{Bandwidth: host}}})
		}
	}
	return Known(c)
}

// Known returns the network of a cluster that must be valid.
func Known(c cluster.Cluster) transfer.Network {
	network, err := cluster.NewNetwork(c)
	if err != nil {
		panic(err)
	}
	return transfer.Network{Known: network}
}
