package topology

// Host is a node that a job may use.
type Host struct {
	Node int32
	// Slots is how many of the job's ranks it can hold.
	Slots int32
	// Free is its unreserved CPUs, by which equal answers are told apart.
	Free int32
}

// Slots counts the ranks that the hosts can hold.
func Slots(hosts []Host) int {
	var slots int
	for _, host := range hosts {
		slots += int(host.Slots)
	}
	return slots
}

// Switch is an inner vertex of a Site.
type Switch struct {
	// The hosts from First to End are below it, and those before Direct hang off it.
	First, Direct, End int32
	// Children are the switches just below it, as indexes of Site.Switches.
	Children []int32
	// Parent is an index of Site.Switches, or None.
	Parent int32
	Uplink Link

	vertex int32
}

// Site is the part of a topology that joins some hosts.
type Site struct {
	Topology *Topology
	Hosts    []Host
	// Leaf is the switch that each host hangs off.
	Leaf []int32
	// Switches has parents before their children; the first is the root.
	Switches []Switch
}

// Site joins the hosts, which come in the sequence of t.Order.
func (t *Topology) Site(hosts []Host) *Site {
	s := &Site{Topology: t, Hosts: hosts, Leaf: make([]int32, len(hosts))}
	s.Switches = make([]Switch, 0, min(len(hosts), len(t.Parent)-len(t.Order)))
	var open []int32 // the switches from the root down to the last host, by depth
	var reach func(vertex, host int32) int32
	reach = func(vertex, host int32) int32 {
		if vertex == None {
			return None
		}
		depth := int(t.Depth[vertex])
		if depth < len(open) && s.Switches[open[depth]].vertex == vertex {
			return open[depth]
		}
		parent, index := reach(t.Parent[vertex], host), int32(len(s.Switches))
		s.Switches = append(s.Switches, Switch{First: host, Direct: host, Parent: parent, Uplink: t.Uplink[vertex], vertex: vertex})
		open = append(open[:depth], index)
		return index
	}
	last := int32(None)
	for i, host := range hosts {
		if last == None || s.Switches[last].vertex != t.Parent[host.Node] {
			last = reach(t.Parent[host.Node], int32(i))
		}
		if last == None { // a network of pairs with one node has no switch
			last, s.Switches = 0, []Switch{{Parent: None}}
		}
		s.Leaf[i] = last
		s.Switches[last].Direct, s.Switches[last].End = int32(i+1), int32(i+1)
	}
	s.linkChildren()
	return s
}

func (s *Site) linkChildren() {
	counts, all := make([]int32, len(s.Switches)), make([]int32, len(s.Switches))
	for i := len(s.Switches) - 1; i > 0; i-- {
		parent := s.Switches[i].Parent
		s.Switches[parent].End = max(s.Switches[parent].End, s.Switches[i].End)
		counts[parent]++
	}
	for i := range s.Switches {
		s.Switches[i].Children, all = all[:0:counts[i]], all[counts[i]:]
		if parent := s.Switches[i].Parent; parent != None {
			s.Switches[parent].Children = append(s.Switches[parent].Children, int32(i))
		}
	}
}

// Uplink prices a host's own link.
func (s *Site) Uplink(host int32) Link { return s.Topology.Uplink[s.Hosts[host].Node] }
