// Package anneal improves a placement by simulated annealing, on integer costs
// that are kept up to date move by move.
package anneal

import (
	"math"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// Prices and volumes are scaled so that their products cannot overflow: a link
	// costs at most maxPrice, and all messages, or all bytes, add up to maxVolume.
	maxPrice  = 1 << 27
	maxVolume = 1 << 31
	// worstRatio is how much worse than the start's worst path a link can look. One
	// dreadful link would otherwise leave no digits for the others.
	worstRatio = 64
	// likelyPeers is the size of each rank's table of peers, drawn by weight.
	likelyPeers = 16
	// leastNearHosts is the fewest hosts that count as a host's neighbourhood.
	leastNearHosts = 4

	// MaxGroups bounds the leaf switches of an arena on a tree, and MaxPairHosts
	// its hosts on pairs, since routes between them are kept in a square table.
	MaxGroups    = 1024
	MaxPairHosts = 512
)

// Rules limit how ranks may move.
type Rules struct {
	// FixedShares keeps the number of ranks that share a node.
	FixedShares bool
	// Contiguous keeps each node's ranks consecutive.
	Contiguous bool
}

// arc is the traffic with one peer, scaled. Messages and bytes count both directions.
type arc struct {
	peer                  int32
	messages, bytes       uint32
	outMessages, outBytes uint32
}

// route is the part of a path between two groups of hosts.
type route struct {
	latency, perByte int32
	// meet is the vertex at which the path turns down.
	meet int32
}

type host struct {
	// latency and perByte price its own link.
	latency, perByte int32
	// group is its leaf switch or, on pairs, itself.
	group int32
	slots int32
}

// span is a run of hosts.
type span struct{ first, end int32 }

// Arena is a job and the hosts that it may move over, in integers. It is
// immutable, and shared by concurrent searches.
type Arena struct {
	Rules
	site    *topology.Site
	isTree  bool
	byTotal bool
	// hostOf is by node.
	hostOf []int32

	hosts  []host
	groups int
	routes []route
	near   []span
	// Vertices are the hosts, then the switches; on pairs there is one switch.
	parent, perByte []int32
	// broken is set if some hosts cannot reach each other.
	broken bool

	ranks int32
	start []int32
	arcs  []arc
	// sent and received are each rank's bytes.
	sent, received []int64
	likely         []int32
}

// scale turns seconds a message or a byte into an integer price.
type scale struct{ worst topology.Link }

func (s scale) of(link topology.Link) (latency, perByte int32) {
	round := func(value, worst float64) int32 {
		if worst == 0 {
			return 0
		}
		return int32(math.Round(min(value/worst, 1) * maxPrice))
	}
	return round(link.Latency, s.worst.Latency), round(link.PerByte, s.worst.PerByte)
}

// NewArena prepares a search from placements like start, which gives each rank's node.
func NewArena(graph *job.Graph, site *topology.Site, start []int32, rules Rules, byTotal bool) *Arena {
	t := site.Topology
	a := &Arena{Rules: rules, site: site, isTree: t.IsTree(), byTotal: byTotal, ranks: int32(graph.Ranks()), start: graph.Start}
	a.hostOf = make([]int32, len(t.Order))
	inSite := make([]bool, len(t.Order))
	for i, h := range site.Hosts {
		a.hostOf[h.Node], inSite[h.Node] = int32(i), true
	}
	for _, pair := range t.Network.Unreachable() {
		a.broken = a.broken || inSite[pair[0]] && inSite[pair[1]]
	}
	var used topology.Link
	for rank, node := range start {
		for _, flow := range graph.Of(int32(rank)) {
			if other := start[flow.Peer]; node < other {
				path := t.Path(node, other)
				used = topology.Link{Latency: max(used.Latency, path.Latency), PerByte: max(used.PerByte, path.PerByte)}
			}
		}
	}
	if used.Latency == 0 { // a start on links of no latency must still see that others have some
		used.Latency = t.Path(site.Hosts[0].Node, site.Hosts[len(site.Hosts)-1].Node).Latency
	}
	prices := scale{topology.Link{Latency: used.Latency * worstRatio, PerByte: used.PerByte * worstRatio}}
	if a.isTree {
		a.addTree(prices)
	} else {
		a.addPairs(prices)
	}
	a.addNeighbourhoods()
	a.addTraffic(graph, prices.worst)
	return a
}

func (a *Arena) addTree(prices scale) {
	switches, hosts := a.site.Switches, int32(len(a.site.Hosts))
	var leaves []int32
	for i, h := range a.site.Hosts {
		if leaf := a.site.Leaf[i]; len(leaves) == 0 || leaves[len(leaves)-1] != leaf {
			leaves = append(leaves, leaf)
		}
		latency, perByte := prices.of(a.site.Uplink(int32(i)))
		a.hosts = append(a.hosts, host{latency: latency, perByte: perByte, group: int32(len(leaves) - 1), slots: h.Slots})
		a.parent, a.perByte = append(a.parent, hosts+a.site.Leaf[i]), append(a.perByte, perByte)
	}
	for _, at := range switches {
		_, perByte := prices.of(at.Uplink)
		a.parent, a.perByte = append(a.parent, hosts+at.Parent), append(a.perByte, perByte)
	}
	a.parent[hosts] = topology.None
	a.groups, a.routes = len(leaves), make([]route, len(leaves)*len(leaves))
	for i, leaf := range leaves {
		for k, other := range leaves[:i+1] {
			var path topology.Link
			from, to := leaf, other
			for from != to { // a parent comes before its children
				from, to = max(from, to), min(from, to)
				path, from = path.Then(switches[from].Uplink), switches[from].Parent
			}
			a.setRoute(i, k, path, prices, hosts+from)
		}
	}
}

// addPairs prices each pair at the mean of its two directions.
func (a *Arena) addPairs(prices scale) {
	t, hosts := a.site.Topology, a.site.Hosts
	a.groups, a.routes = len(hosts), make([]route, len(hosts)*len(hosts))
	for i, h := range hosts {
		_, port := prices.of(a.site.Uplink(int32(i)))
		a.hosts = append(a.hosts, host{group: int32(i), slots: h.Slots})
		a.parent, a.perByte = append(a.parent, int32(len(hosts))), append(a.perByte, port)
		for k, other := range hosts[:i] {
			out, back := t.Path(h.Node, other.Node), t.Path(other.Node, h.Node)
			mean := topology.Link{Latency: (out.Latency + back.Latency) / 2, PerByte: (out.PerByte + back.PerByte) / 2}
			a.setRoute(i, k, mean, prices, int32(len(hosts)))
		}
	}
	a.parent, a.perByte = append(a.parent, topology.None), append(a.perByte, 0)
}

func (a *Arena) setRoute(from, to int, path topology.Link, prices scale, meet int32) {
	latency, perByte := prices.of(path)
	a.routes[from*a.groups+to] = route{latency: latency, perByte: perByte, meet: meet}
	a.routes[to*a.groups+from] = a.routes[from*a.groups+to]
}

func (a *Arena) addNeighbourhoods() {
	for _, leaf := range a.site.Leaf {
		at := &a.site.Switches[leaf]
		for at.End-at.First < leastNearHosts && at.Parent != topology.None {
			at = &a.site.Switches[at.Parent]
		}
		a.near = append(a.near, span{at.First, at.End})
	}
}

// addTraffic scales messages and bytes to one unit of cost, given the links that cost maxPrice.
func (a *Arena) addTraffic(graph *job.Graph, worst topology.Link) {
	volume := graph.Volume()
	var perMessage, perByte float64
	if seconds := max(volume.Messages*worst.Latency, volume.Bytes*worst.PerByte); seconds > 0 {
		perMessage, perByte = worst.Latency/seconds*maxVolume, worst.PerByte/seconds*maxVolume
	}
	round := func(v job.Volume) (messages, bytes uint32) {
		return uint32(math.Round(v.Messages * perMessage)), uint32(math.Round(v.Bytes * perByte))
	}
	a.arcs, a.likely = make([]arc, len(graph.Arcs)), make([]int32, 0, a.ranks*likelyPeers)
	a.sent, a.received = make([]int64, a.ranks), make([]int64, a.ranks)
	for rank := range a.ranks {
		arcs := a.of(rank)
		for i, flow := range graph.Of(rank) {
			outMessages, outBytes := round(flow.Out)
			inMessages, inBytes := round(flow.In)
			arcs[i] = arc{peer: flow.Peer, messages: outMessages + inMessages, bytes: outBytes + inBytes, outMessages: outMessages, outBytes: outBytes}
			a.sent[rank] += int64(outBytes)
			a.received[rank] += int64(inBytes)
		}
		a.addLikely(rank)
	}
}

// addLikely lists a rank's peers, each about as often as its share of the traffic.
func (a *Arena) addLikely(rank int32) {
	weight := func(flow arc) int64 { return int64(flow.messages) + int64(flow.bytes) + 1 }
	var all, sum int64
	for _, flow := range a.of(rank) {
		all += weight(flow)
	}
	var listed int64
	for _, flow := range a.of(rank) {
		for sum += weight(flow); listed < likelyPeers && (2*listed+1)*all <= 2*likelyPeers*sum; listed++ {
			a.likely = append(a.likely, flow.peer)
		}
	}
	for ; listed < likelyPeers; listed++ {
		a.likely = append(a.likely, rank)
	}
}

func (a *Arena) of(rank int32) []arc { return a.arcs[a.start[rank]:a.start[rank+1]] }

// routesFrom returns the routes from a host's group, by group.
func (a *Arena) routesFrom(from int32) []route {
	return a.routes[int(a.hosts[from].group)*a.groups:][:a.groups]
}

// path prices the way between two hosts.
func (a *Arena) path(from, to int32) (latency, perByte int64) {
	if from == to {
		return 0, 0
	}
	near, far := &a.hosts[from], &a.hosts[to]
	via := &a.routesFrom(from)[far.group]
	return int64(near.latency + via.latency + far.latency), int64(max(near.perByte, via.perByte, far.perByte))
}
