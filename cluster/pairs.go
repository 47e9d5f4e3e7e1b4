package cluster

import (
	"errors"
	"slices"
)

// pairs is a network without a tree: the listed pairs, and a model for the rest.
type pairs struct {
	nodes  []Node
	listed []Pair
	index  map[[2]int32]int32
	guess  BandwidthGuess
}

func newPairs(n *Network) (*pairs, error) {
	c := n.cluster
	if len(c.Switches) > 0 || slices.ContainsFunc(c.Nodes, func(node Node) bool { return node.Uplink != nil }) {
		return nil, errors.New("a cluster has either switches and uplinks, or links and positions, but this one has both")
	}
	p := &pairs{nodes: c.Nodes, listed: c.Links, index: make(map[[2]int32]int32, len(c.Links))}
	links := make([]Link, len(c.Links))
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
		links[i] = pair.Link
	}
	p.guess = NewBandwidthGuess(links)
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
		return p.guess.worst
	}
	return p.guess.At(a.LatencyTo(b))
}
