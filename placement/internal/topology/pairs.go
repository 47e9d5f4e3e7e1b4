package topology

import (
	"cmp"
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// maxTabledNodes bounds the networks whose pairs are priced once, in a square table.
	maxTabledNodes = 512
	// pivots is how many nodes stand for a group when it is compared with others.
	pivots = 6
	// A group of more than unevenSplitLimit nodes gives each side at least
	// 1/leastSideShare of them, which keeps the guide shallow.
	unevenSplitLimit = 256
	leastSideShare   = 16
	// typicalMessage, in bytes, folds latency and bandwidth into one distance.
	typicalMessage = 16 << 10
)

// pairTable prices the pairs of a network without a tree.
type pairTable struct {
	network *cluster.Network
	price   func(cluster.Link) Link
	nodes   int
	table   []Link
	// leastLatency is at most any pair's.
	leastLatency float64
}

func newPairTable(network *cluster.Network, price func(cluster.Link) Link) *pairTable {
	p := &pairTable{network: network, price: price, nodes: len(network.Nodes())}
	p.leastLatency = math.Inf(1)
	if p.nodes > maxTabledNodes {
		least := cluster.Microseconds(math.Inf(1))
		for _, pair := range network.Cluster().Links {
			least = min(least, pair.Latency)
		}
		for _, node := range network.Nodes() {
			if node.Position != nil {
				least = min(least, 2*node.Position.Height, cluster.Worst(nil).Latency)
			}
		}
		p.leastLatency = price(cluster.Link{Latency: least, Bandwidth: 1}).Latency
		return p
	}
	p.table = make([]Link, p.nodes*p.nodes)
	for i := range p.table {
		if from, to := i/p.nodes, i%p.nodes; from != to {
			p.table[i] = price(network.Path(from, to))
			p.leastLatency = min(p.leastLatency, p.table[i].Latency)
		}
	}
	return p
}

func (p *pairTable) path(from, to int32) Link {
	if p.table != nil {
		return p.table[int(from)*p.nodes+int(to)]
	}
	return p.price(p.network.Path(int(from), int(to)))
}

// LeastPairLatency is at most the latency of any pair, on a network of pairs.
func (t *Topology) LeastPairLatency() float64 { return t.pairs.leastLatency }

// fitPairs gives t its pairs and their guide tree, and returns t under foreign load.
func (t *Topology) fitPairs() (loaded *Topology) {
	t.pairs = newPairTable(t.Network, price)
	nodes := make([]int32, t.pairs.nodes)
	for node := range nodes {
		nodes[node] = int32(node)
	}
	t.Parent, t.Uplink = make([]int32, len(nodes)), make([]Link, len(nodes))
	t.fitGroup(nodes, None, 0)
	t.fitPorts()
	t.index()
	if !slices.ContainsFunc(t.Network.Cluster().Links, func(pair cluster.Pair) bool { return pair.Load > 0 }) {
		return t
	}
	copied := *t
	copied.pairs = newPairTable(t.Network, priceLoaded)
	return &copied
}

// fitPorts takes each node's port to be as fast as its fastest pair.
func (t *Topology) fitPorts() {
	nodes := t.pairs.nodes
	widen := func(node int, link Link) {
		if port := &t.Uplink[node]; port.PerByte == 0 || link.PerByte < port.PerByte {
			port.PerByte = link.PerByte
		}
	}
	if t.pairs.table != nil {
		for i, link := range t.pairs.table {
			if from, to := i/nodes, i%nodes; from != to {
				widen(from, link)
				widen(to, link)
			}
		}
		return
	}
	fastest, listed := t.pairs.path(0, 1), make([]int, nodes)
	for _, pair := range t.Network.Cluster().Links {
		fastest.PerByte = min(fastest.PerByte, price(pair.Link).PerByte)
		for _, name := range []string{pair.From, pair.To} {
			node, _ := t.Network.Node(name)
			widen(node, price(pair.Link))
			listed[node]++
		}
	}
	// The unlisted pairs are too many to look at, but none is above the fastest listed one.
	for node, pairs := range listed {
		if pairs < nodes-1 {
			widen(node, fastest)
		}
	}
}

// fitGroup hangs a binary tree of the nodes below parent, whose two sides lie reach apart.
func (t *Topology) fitGroup(nodes []int32, parent int32, reach float64) {
	if len(nodes) < 2 {
		for _, node := range nodes {
			t.Parent[node], t.Uplink[node].Latency = parent, reach/2
		}
		return
	}
	near, far := t.split(nodes)
	across := t.meanPath(sample(near), sample(far))
	vertex := int32(len(t.Parent))
	t.Parent = append(t.Parent, parent)
	t.Uplink = append(t.Uplink, Link{Latency: max(reach-across.Latency, 0) / 2})
	for _, side := range [][]int32{near, far} {
		child := int32(len(t.Parent))
		t.fitGroup(side, vertex, across.Latency)
		if len(side) > 1 {
			t.Uplink[child].PerByte = across.PerByte
		}
	}
}

// split reorders the nodes into two groups that lie far apart.
func (t *Topology) split(nodes []int32) (near, far []int32) {
	type scored struct {
		node  int32
		score float64
	}
	list, scores := make([]scored, len(nodes)), make([]float64, len(nodes))
	divide := func(score func(node []int32) float64) {
		for i := range nodes {
			list[i] = scored{nodes[i], score(nodes[i : i+1])}
		}
		slices.SortFunc(list, func(a, b scored) int { return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.node, b.node)) })
		for i, entry := range list {
			nodes[i], scores[i] = entry.node, entry.score
		}
		cut := widestGap(scores)
		near, far = nodes[:cut], nodes[cut:]
	}
	distance := func(node, group []int32) float64 { return t.meanPath(node, group).Seconds(1, typicalMessage) }
	first := []int32{nodes[0]}
	divide(func(node []int32) float64 { return distance(node, first) })
	if len(nodes) > pivots {
		// Several pivots a side outvote a congested pair.
		nearPivots, farPivots := sample(near), sample(far)
		divide(func(node []int32) float64 {
			if len(nearPivots) == 1 || len(farPivots) == 1 {
				return distance(node, nearPivots)
			}
			return distance(node, nearPivots) / (distance(node, farPivots) + math.SmallestNonzeroFloat64)
		})
	}
	return near, far
}

// widestGap returns the cut of rising scores that leaves the least variance within its two sides.
func widestGap(scores []float64) int {
	least := 1
	if len(scores) > unevenSplitLimit {
		least = len(scores) / leastSideShare
	}
	var sum, below, widest float64
	for _, score := range scores {
		sum += score
	}
	cut := len(scores) / 2
	for i := 1; i <= len(scores)-least; i++ {
		below += scores[i-1]
		left, right := float64(i), float64(len(scores)-i)
		gap := (sum-below)/right - below/left
		if spread := left * right * gap * gap; i >= least && scores[i] > scores[i-1] && spread > widest {
			cut, widest = i, spread
		}
	}
	return cut
}

func sample(nodes []int32) []int32 {
	picked := make([]int32, min(pivots, len(nodes)))
	for i := range picked {
		picked[i] = nodes[i*len(nodes)/len(picked)]
	}
	return picked
}

// meanPath averages the paths between two sets of nodes; it is zero when there is none.
func (t *Topology) meanPath(from, to []int32) Link {
	var sum Link
	var paths float64
	for _, a := range from {
		for _, b := range to {
			if a != b {
				path := t.pairs.path(a, b)
				sum = Link{Latency: sum.Latency + path.Latency, PerByte: sum.PerByte + path.PerByte}
				paths++
			}
		}
	}
	paths = max(paths, 1)
	return Link{Latency: sum.Latency / paths, PerByte: sum.PerByte / paths}
}
