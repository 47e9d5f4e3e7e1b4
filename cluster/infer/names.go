package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const rootName = "spine"

// inheritNames gives each switch the name of the old one that held most nearly
// the same hosts, since a renamed switch makes every consumer reconfigure.
func (m *Map) inheritNames(old *Map) {
	type match struct {
		heir     *vertex
		name     string
		likeness float64
	}
	var matches []match
	oldSize := map[*vertex]int{}
	for _, sw := range old.root.switches() {
		oldSize[sw] = len(sw.hosts())
	}
	for _, sw := range m.root.switches() {
		if sw == m.root {
			continue
		}
		hosts, shared := sw.hosts(), map[*vertex]int{}
		for _, host := range hosts {
			for above := old.hosts[host.name]; above != nil && above != old.root; above = above.parent {
				shared[above]++
			}
		}
		for ancestor, count := range shared {
			if !ancestor.isHost && ancestor.isRack() == sw.isRack() {
				matches = append(matches, match{sw, ancestor.name, float64(count) / float64(len(hosts)+oldSize[ancestor]-count)})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.name, b.name))
	})
	taken := map[string]bool{}
	for _, match := range matches {
		if match.heir.name == "" && !taken[match.name] {
			match.heir.name, taken[match.name] = match.name, true
		}
	}
}

// nameNewSwitches numbers the switches that have no name, in the order of their first hosts.
func (m *Map) nameNewSwitches() {
	taken := map[string]bool{}
	for _, v := range m.root.subtree() {
		taken[v.name] = true
	}
	for _, name := range m.hostNames() {
		for sw := m.hosts[name].parent; sw != nil; sw = sw.parent {
			kind := "pod"
			if sw.isRack() {
				kind = "rack"
			}
			for number := 1; sw.name == ""; number++ {
				if candidate := fmt.Sprintf("%s-%d", kind, number); !taken[candidate] {
					sw.name, taken[candidate] = candidate, true
				}
			}
		}
	}
}

// avoidNodeNames renames any switch that shares its name with a node.
func avoidNodeNames(c *cluster.Cluster) {
	isNode := make(map[string]bool, len(c.Nodes))
	for _, node := range c.Nodes {
		isNode[node.Name] = true
	}
	renameSwitches(c, func(name string) string {
		for isNode[name] {
			name += "-switch"
		}
		return name
	})
}

// renameSwitches changes c's own uplinks, which must not be shared with another cluster.
func renameSwitches(c *cluster.Cluster, rename func(string) string) {
	for i, sw := range c.Switches {
		if c.Switches[i].Name = rename(sw.Name); sw.Uplink != nil {
			sw.Uplink.To = rename(sw.Uplink.To)
		}
	}
	for _, node := range c.Nodes {
		if node.Uplink != nil {
			node.Uplink.To = rename(node.Uplink.To)
		}
	}
}
