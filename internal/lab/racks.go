//go:build linux

package lab

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// Even returns the sizes of equal racks.
func Even(racks, hosts int) []int { return slices.Repeat([]int{hosts}, racks) }

// deal returns the rack of each host. It has its own generator, so that a seed always means the same layout.
func deal(sizes []int, seed int) (racks []string) {
	for turn := range slices.Max(append([]int{0}, sizes...)) {
		for rack, size := range sizes {
			if turn < size {
				racks = append(racks, fmt.Sprint("rack", rack))
			}
		}
	}
	for i, state := len(racks)-1, int64(seed); seed != 0 && i > 0; i-- {
		state = (state*1103515245 + 12345) & math.MaxInt32
		j := int(state>>16) % (i + 1)
		racks[i], racks[j] = racks[j], racks[i]
	}
	return racks
}

// Rack returns the name of a host's true rack.
func (l *Lab) Rack(host string) string { return l.rackOf[host] }

// Racks returns the hosts of each true rack, in the order of their first hosts.
func (l *Lab) Racks() [][]string { return group(l.Hosts, l.rackOf) }

// Crossings counts the edges of a ring over these hosts that join two racks.
func (l *Lab) Crossings(ring []string) (crossings int) {
	for rank, host := range ring {
		if l.rackOf[host] != l.rackOf[ring[(rank+1)%len(ring)]] {
			crossings++
		}
	}
	return crossings
}

// Switches maps each node of a tree to the switch above it.
func Switches(found cluster.Cluster) map[string]string {
	above := map[string]string{}
	for _, node := range found.Nodes {
		if node.Uplink != nil {
			above[node.Name] = node.Uplink.To
		}
	}
	return above
}

// RacksIn returns the nodes under each switch of a tree, in the order of their names.
func RacksIn(tree cluster.Cluster) [][]string {
	above := Switches(tree)
	return group(slices.SortedFunc(maps.Keys(above), cluster.CompareNames), above)
}

// CheckRacks fails unless found has exactly the lab's hosts, grouped exactly as they are.
func (l *Lab) CheckRacks(found cluster.Cluster) error {
	if got, want := RacksIn(found), l.Racks(); !slices.EqualFunc(got, want, slices.Equal) {
		return fmt.Errorf("the racks are %v, but %v were found", want, got)
	}
	return nil
}

// Reading is what was found of one shaped link.
type Reading struct {
	// Name is the lab's own: a host, or a rack for its uplink.
	Name string
	cluster.Link
	Shaped cluster.Mbps
}

// Ratio is the figure found over the rate that the link was shaped to.
func (r Reading) Ratio() float64 { return float64(r.Bandwidth / r.Shaped) }

// Readings pairs the links of a tree whose racks are right with their true rates, the hosts' links first.
func (l *Lab) Readings(found cluster.Cluster) (readings []Reading) {
	rackBehind := map[string]string{}
	for _, node := range found.Nodes {
		if node.Uplink != nil {
			rackBehind[node.Uplink.To] = l.rackOf[node.Name]
			readings = append(readings, Reading{node.Name, node.Uplink.Link, l.rates[node.Name]})
		}
	}
	for _, inner := range found.Switches {
		if rack, isRack := rackBehind[inner.Name]; isRack && inner.Uplink != nil {
			readings = append(readings, Reading{rack, inner.Uplink.Link, l.rates[rack]})
		}
	}
	return readings
}

func group(hosts []string, key map[string]string) (groups [][]string) {
	for _, host := range hosts {
		if at := slices.IndexFunc(groups, func(members []string) bool { return key[members[0]] == key[host] }); at >= 0 {
			groups[at] = append(groups[at], host)
		} else {
			groups = append(groups, []string{host})
		}
	}
	return groups
}
