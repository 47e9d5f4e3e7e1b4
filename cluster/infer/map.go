package infer

import (
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// staleAfter is the age past which a figure is flagged.
const staleAfter = time.Hour

// Map is what is known of a network. It is immutable: each pass returns a new one.
type Map struct {
	root  *vertex
	hosts map[string]*vertex
	pings map[cluster.Ends]ping
	// Where no tree fits, the hosts hang off the root, and positions and pairRates describe the network.
	positions map[string]cluster.Position
	pairRates map[cluster.Ends]cluster.Link
	// surveyed counts the nodes of the last whole discovery, or is zero if that was disturbed or cut short.
	surveyed int
	// retryAt, if the budget cut the last discovery short, is when another may be tried unasked.
	retryAt time.Time
	// passes seeds each pass differently.
	passes uint64
}

// NewMap returns a map of no nodes.
func NewMap() *Map {
	return &Map{root: &vertex{name: rootName}, hosts: map[string]*vertex{}, pings: map[cluster.Ends]ping{}, pairRates: map[cluster.Ends]cluster.Link{}}
}

func (m *Map) clone() *Map {
	twin := *m
	twin.hosts = make(map[string]*vertex, len(m.hosts))
	twin.root = m.root.clone(twin.hosts)
	twin.pings, twin.positions, twin.pairRates = maps.Clone(m.pings), maps.Clone(m.positions), maps.Clone(m.pairRates)
	return &twin
}

// Knows reports whether the node has been through discovery.
func (m *Map) Knows(node string) bool { return m.hosts[node] != nil }

// Without returns the map with the nodes, and all that was measured of them, removed.
func (m *Map) Without(nodes ...string) *Map {
	twin := m.clone()
	twin.forgetPairs(nodes)
	for _, name := range nodes {
		if host := twin.hosts[name]; host != nil {
			host.detach()
			delete(twin.hosts, name)
			delete(twin.positions, name)
		}
	}
	twin.dropEmptySwitches()
	return twin
}

func (m *Map) forgetPairs(nodes []string) {
	gone := map[string]bool{}
	for _, name := range nodes {
		gone[name] = true
	}
	maps.DeleteFunc(m.pings, func(ends cluster.Ends, _ ping) bool { return gone[ends.From] || gone[ends.To] })
	maps.DeleteFunc(m.pairRates, func(ends cluster.Ends, _ cluster.Link) bool { return gone[ends.From] || gone[ends.To] })
}

func (m *Map) dropEmptySwitches() {
	for _, sw := range m.root.switches() {
		if len(sw.children) == 0 {
			sw.detach()
		}
	}
}

func (m *Map) addHost(name string, parent *vertex) *vertex {
	host := &vertex{name: name, isHost: true}
	m.hosts[name] = host
	parent.adopt(host)
	return host
}

func (m *Map) isTree() bool { return m.positions == nil }

func (m *Map) ratedLinks() int {
	return len(m.pairRates) + len(filter(m.root.subtree(), func(v *vertex) bool { return !isUnmeasured(v) }))
}

func (m *Map) hostNames() []string {
	return slices.SortedFunc(maps.Keys(m.hosts), cluster.CompareNames)
}

// Describe returns the nodes with their network. Links not yet measured are as slow as the slowest known.
func (m *Map) Describe(nodes []cluster.Node, now time.Time) cluster.Cluster {
	c := cluster.Cluster{Nodes: slices.Clone(nodes)}
	listed := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		listed[node.Name] = true
	}
	bothListed := func(ends cluster.Ends) bool { return listed[ends.From] && listed[ends.To] }
	c.Unreachable = filter(m.brokenPairs(), bothListed)
	if m.isTree() {
		m.describeTree(&c, now)
	} else {
		m.describePairs(&c, filter(sortedPairs(m.pings), bothListed), now)
	}
	return c
}

func (m *Map) describeTree(c *cluster.Cluster, now time.Time) {
	var known []cluster.Link
	for _, v := range m.root.subtree() {
		if v.link.Bandwidth > 0 {
			known = append(known, v.link)
		}
	}
	worst := cluster.Worst(known)
	uplink := func(v *vertex) *cluster.Uplink {
		if v.parent == nil {
			return nil
		}
		link := aged(v.link, now)
		if link.Bandwidth == 0 {
			link.Bandwidth, link.Origin = worst.Bandwidth, cluster.Assumed
		}
		return &cluster.Uplink{To: v.parent.name, Link: link}
	}
	for _, sw := range m.root.switches() {
		c.Switches = append(c.Switches, cluster.Switch{Name: sw.name, Uplink: uplink(sw)})
	}
	slices.SortFunc(c.Switches, func(a, b cluster.Switch) int { return cluster.CompareNames(a.Name, b.Name) })
	for i, node := range c.Nodes {
		c.Nodes[i].Uplink = &cluster.Uplink{To: m.root.name, Link: worst}
		if host := m.hosts[node.Name]; host != nil {
			c.Nodes[i].Uplink = uplink(host)
		}
	}
	avoidNodeNames(c)
}

// aged rounds a link's figures to the digits that mean something, and flags it when old.
func aged(link cluster.Link, now time.Time) cluster.Link {
	link.Latency, link.Bandwidth, link.SingleFlow = cluster.Significant(link.Latency), cluster.Significant(link.Bandwidth), cluster.Significant(link.SingleFlow)
	link.Stale = !link.MeasuredAt.IsZero() && now.Sub(link.MeasuredAt) > staleAfter
	link.MeasuredAt = link.MeasuredAt.UTC().Truncate(time.Second)
	return link
}
