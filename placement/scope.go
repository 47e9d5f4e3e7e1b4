package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/internal/solve"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// likeSpeedPercent is the least clock rate, against the fastest, that counts as alike.
	likeSpeedPercent = 90
	// maxSpeedBands bounds the sets of like nodes that are tried.
	maxSpeedBands = 3
)

// scopes returns the sets of hosts to try within a domain: those that keep the
// preferences first, and the whole of it last.
func (d *demand) scopes(pool Pool, domain []topology.Host) []solve.Scope {
	var scopes []solve.Scope
	add := func(hosts []topology.Host, unmet int, narrowed bool) {
		if calm := d.calm(pool, hosts); calm != nil {
			scopes = append(scopes, solve.Scope{Hosts: calm, Unmet: unmet, Narrowed: true})
			unmet++
		}
		scopes = append(scopes, solve.Scope{Hosts: hosts, Unmet: unmet, Narrowed: narrowed})
	}
	addReachable := func(hosts []topology.Host) {
		bands := d.speedBands(pool.Fabric, hosts)
		for _, band := range bands {
			add(band, 0, true)
		}
		add(hosts, min(len(bands), 1), false)
	}
	reachable := withoutBroken(pool.Fabric, domain)
	fits := len(reachable) < len(domain) && d.shape.Fits(reachable)
	if fits {
		addReachable(reachable)
	}
	if !fits || solve.IsExact(d.shape, domain) {
		addReachable(domain)
	}
	return scopes
}

// speedBands returns the sets of like nodes that can hold the job, fastest
// first, or none if the hosts are all alike.
func (d *demand) speedBands(fabric *Fabric, hosts []topology.Host) [][]topology.Host {
	alike := func(speed, top int) bool { return speed <= top && speed*100 >= top*likeSpeedPercent }
	if len(fabric.speeds) == 0 || alike(fabric.speeds[len(fabric.speeds)-1], fabric.speeds[0]) {
		return nil
	}
	var bands [][]topology.Host
	top := 0
	for _, speed := range fabric.speeds {
		if alike(speed, top) || len(bands) == maxSpeedBands {
			continue
		}
		top = speed
		band := slices.DeleteFunc(slices.Clone(hosts), func(host topology.Host) bool {
			stated := fabric.network.Nodes()[host.Node].CPUMHz
			return stated != 0 && !alike(stated, top)
		})
		if len(band) == len(hosts) {
			return nil
		}
		if d.shape.Fits(band) {
			bands = append(bands, band)
		}
	}
	return bands
}

// calm returns the hosts without the cores that others' work keeps busy, except
// the least busy hosts that the job cannot do without. It is nil if that changes nothing.
func (d *demand) calm(pool Pool, hosts []topology.Host) []topology.Host {
	if pool.Nodes == nil {
		return nil
	}
	var calm []topology.Host
	var busy []int
	for i, host := range hosts {
		foreign := pool.Nodes[host.Node].ForeignCPUs
		if !(foreign >= 0.5) { // less than half a core, or NaN
			continue
		}
		idle := int(host.Free) - int(math.Round(min(foreign, cluster.MaxCPUs)))
		if slots := int32(d.shape.Usable(max(idle, 0) / d.PerRank.CPUs)); slots < host.Slots {
			if calm == nil {
				calm = slices.Clone(hosts)
			}
			calm[i].Slots, busy = slots, append(busy, i)
		}
	}
	if calm == nil {
		return nil
	}
	busyShare := func(i int) float64 { return pool.Nodes[hosts[i].Node].ForeignCPUs / float64(hosts[i].Free) }
	slices.SortStableFunc(busy, func(a, b int) int { return cmp.Compare(busyShare(a), busyShare(b)) })
	for missing := d.shape.Ranks - d.shape.Room(calm); missing > 0; missing = d.shape.Ranks - d.shape.Room(calm) {
		for ; missing > 0 && len(busy) > 0; busy = busy[1:] {
			missing -= int(hosts[busy[0]].Slots - calm[busy[0]].Slots)
			calm[busy[0]] = hosts[busy[0]]
		}
	}
	if len(busy) == 0 {
		return nil
	}
	return slices.DeleteFunc(calm, func(host topology.Host) bool { return host.Slots == 0 })
}

// withoutBroken returns hosts that can all reach each other, keeping first those
// that are cut off from the fewest slots.
func withoutBroken(fabric *Fabric, hosts []topology.Host) []topology.Host {
	if !fabric.plain.HasBroken() {
		return hosts
	}
	slots := make(map[int]int, len(hosts))
	for _, host := range hosts {
		slots[int(host.Node)] = int(host.Slots)
	}
	cutOff, lost := map[int][]int{}, map[int]int{}
	var affected []int
	for _, pair := range fabric.network.Unreachable() {
		if slots[pair[0]] == 0 || slots[pair[1]] == 0 {
			continue
		}
		for end, node := range pair {
			if cutOff[node] == nil {
				affected = append(affected, node)
			}
			cutOff[node] = append(cutOff[node], pair[1-end])
			lost[node] += slots[pair[1-end]]
		}
	}
	slices.SortFunc(affected, func(a, b int) int { return cmp.Or(cmp.Compare(lost[a], lost[b]), cmp.Compare(a, b)) })
	for _, node := range affected {
		if slots[node] > 0 {
			for _, other := range cutOff[node] {
				slots[other] = 0
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(host topology.Host) bool { return slots[int(host.Node)] == 0 })
}
