package infer

import (
	"fmt"

	"github.com/huddle-sched/huddle/cluster"
)

// Record is a Map in the cluster file's terms, for storing.
type Record struct {
	// Network has the hosts and switches with their uplinks, where an unmeasured bandwidth is zero.
	// Where no tree fits it also has positions, and as links the pairs whose bandwidth was tested.
	Network cluster.Cluster
	// Pings are the measured latencies, or Unreachable.
	Pings    []cluster.Pair
	Surveyed int
}

// Record returns all that Restore needs.
func (m *Map) Record() Record {
	record := Record{Surveyed: m.surveyed}
	for _, v := range m.root.subtree() {
		var uplink *cluster.Uplink
		if v.parent != nil {
			uplink = &cluster.Uplink{To: v.parent.name, Link: v.link}
		}
		if v.isHost {
			record.Network.Nodes = append(record.Network.Nodes, cluster.Node{Name: v.name, Uplink: uplink, Position: m.positionOf(v.name)})
		} else {
			record.Network.Switches = append(record.Network.Switches, cluster.Switch{Name: v.name, Uplink: uplink})
		}
	}
	for _, ends := range sortedPairs(m.pairRates) {
		record.Network.Links = append(record.Network.Links, cluster.Pair{Ends: ends, Link: m.pairRates[ends]})
	}
	for _, ends := range sortedPairs(m.pings) {
		record.Pings = append(record.Pings, cluster.Pair{Ends: ends, Link: m.pings[ends].link()})
	}
	return record
}

// Restore rebuilds the Map that gave the record.
func Restore(record Record) (*Map, error) {
	m := NewMap()
	m.surveyed = record.Surveyed
	switches := map[string]*vertex{}
	for _, sw := range record.Network.Switches {
		switches[sw.Name] = &vertex{name: sw.Name}
	}
	hang := func(v *vertex, uplink *cluster.Uplink) error {
		if uplink == nil {
			m.root = v
			return nil
		}
		if switches[uplink.To] == nil {
			return fmt.Errorf("the stored network hangs %q off %q, which it lacks", v.name, uplink.To)
		}
		v.link = uplink.Link
		switches[uplink.To].adopt(v)
		return nil
	}
	for _, sw := range record.Network.Switches {
		if err := hang(switches[sw.Name], sw.Uplink); err != nil {
			return nil, err
		}
	}
	for _, node := range record.Network.Nodes {
		if err := hang(m.addHost(node.Name, m.root), node.Uplink); err != nil {
			return nil, err
		}
		if node.Position != nil {
			if m.positions == nil {
				m.positions = map[string]cluster.Position{}
			}
			m.positions[node.Name] = *node.Position
		}
	}
	for _, pair := range record.Network.Links {
		m.pairRates[pair.Ends] = pair.Link
	}
	for _, pair := range record.Pings {
		m.pings[pair.Ends] = ping{}.with(pair.Latency, pair.MeasuredAt)
	}
	return m, nil
}
