package webtest

import (
	"fmt"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	rackSize    = 32
	racksPerPod = 8
	cpusPerNode = 16
)

// Uplink returns a declared link to a switch.
func Uplink(to string, bandwidth cluster.Mbps) *cluster.Uplink {
	return &cluster.Uplink{To: to, Link: cluster.Link{Latency: 5, Bandwidth: bandwidth}}
}

// Tree deals nodes to racks of at most 32, and those to pods of at most 8. The last node has a slow port.
func Tree(nodes int) cluster.Cluster {
	racks := max(2, nodes/rackSize)
	pods := max(1, racks/racksPerPod)
	tree := cluster.Cluster{Switches: []cluster.Switch{{Name: "core"}}}
	for pod := range pods {
		tree.Switches = append(tree.Switches, cluster.Switch{Name: fmt.Sprint("pod", pod), Uplink: Uplink("core", 10_000)})
	}
	for rack := range racks {
		tree.Switches = append(tree.Switches, cluster.Switch{Name: fmt.Sprint("rack", rack), Uplink: Uplink(fmt.Sprint("pod", rack%pods), 40_000)})
	}
	for node := range nodes {
		tree.Nodes = append(tree.Nodes, cluster.Node{Name: fmt.Sprint("n", node), CPUs: cpusPerNode, Uplink: Uplink(fmt.Sprint("rack", node%racks), 100_000)})
	}
	tree.Nodes[nodes-1].Uplink.Bandwidth = 1000
	return tree
}
