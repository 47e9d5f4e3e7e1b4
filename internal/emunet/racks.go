package emunet

import (
	"fmt"
	"math/rand/v2"

	"github.com/huddle-sched/huddle/cluster"
)

// Racks describes racks of the given sizes under one spine, with equal round trips
// everywhere. The seed deals the nodes, so names and addresses give nothing away.
func Racks(sizes []int, host, uplink cluster.Mbps, seed uint64) cluster.Cluster {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "spine"}}}
	var seats []string
	for i, size := range sizes {
		rack := fmt.Sprint("rack", i)
		c.Switches = append(c.Switches, cluster.Switch{Name: rack, Uplink: &cluster.Uplink{To: "spine", Link: cluster.Link{Bandwidth: uplink}}})
		for range size {
			seats = append(seats, rack)
		}
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(seats), func(i, j int) { seats[i], seats[j] = seats[j], seats[i] })
	for i, rack := range seats {
		c.Nodes = append(c.Nodes, cluster.Node{
			Name:    fmt.Sprint("n", i),
			Address: fmt.Sprintf("127.77.%d.%d", i/250, 1+i%250),
			CPUs:    1,
			Uplink:  &cluster.Uplink{To: rack, Link: cluster.Link{Bandwidth: host}},
		})
	}
	return c
}
