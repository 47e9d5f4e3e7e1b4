package cluster

import (
	"cmp"
	"errors"
	"slices"
	"sort"
)

// pairs is a network without a tree: the listed pairs, and a model for the rest.
type pairs struct {
	nodes  []Node
	listed []Pair
	index  map[[2]int32]int32
	// slowest[i] is the i-th nearest listed pair, with the least bandwidth seen up to that latency.
	slowest []Link
	worst   Link
}

func newPairs(n *Network) (*pairs, error) {
	c := n.cluster
	if len(c.Switches) > 0 || slices.ContainsFunc(c.Nodes, func(node Node) bool { return node.Uplink != nil }) {
		return nil, errors.New("a cluster has either switches and uplinks, or links and positions, but this one has both")
	}
	p := &pairs{nodes: c.Nodes, listed: c.Links, index: make(map[[2]int32]int32, len(c.Links))}
	for i, pair := range c.Links {
		ends, err := n.resolve(pair.Ends)
		if err != nil {
			return nil, fieldError("links", i, "", err)
		}
		key := [2]int32{int32(ends[0]), int32(ends[1])}
		if _, twice := p.index[key]; twice {
			return nil, fieldError("links", i, "", errors.New("this pair is listed twice"))
		}
		p.index[key] = int32(i)
		p.slowest = append(p.slowest, Link{Latency: pair.Latency, Bandwidth: pair.Bandwidth})
	}
	p.worst = Worst(p.slowest)
	slices.SortFunc(p.slowest, func(a, b Link) int {
		return cmp.Or(cmp.Compare(a.Latency, b.Latency), cmp.Compare(a.Bandwidth, b.Bandwidth))
	})
	for i := 1; i < len(p.slowest); i++ {
		p.slowest[i].Bandwidth = min(p.slowest[i].Bandwidth, p.slowest[i-1].Bandwidth)
	}
	return p, nil
}

func (p *pairs) path(from, to int) Link {
	if i, ok := p.index[[2]int32{int32(from), int32(to)}]; ok {
		return p.listed[i].Link
	}
	if i, ok := p.index[[2]int32{int32(to), int32(from)}]; ok {
		return p.listed[i].Link
	}
	a, b := p.nodes[from].Position, p.nodes[to].Position
	if a == nil || b == nil {
		return p.worst
	}
	link := Link{Latency: a.LatencyTo(b), Bandwidth: p.worst.Bandwidth, Origin: Inferred}
	// An unlisted pair is taken to be no faster than any listed pair that is as near.
	farther := sort.Search(len(p.slowest), func(i int) bool { return p.slowest[i].Latency >= link.Latency })
	if farther < len(p.slowest) {
		link.Bandwidth = p.slowest[farther].Bandwidth
	}
	return link
}
