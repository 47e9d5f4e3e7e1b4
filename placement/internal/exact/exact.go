// Package exact finds the best placement of a tiny job, by branch and bound.
package exact

import (
	"math/bits"

	"github.com/huddle-sched/huddle/placement/internal/cost"
	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Max bounds both the ranks and the hosts.
const Max = 8

// set has a bit for each rank.
type set = uint8

// Problem is a job of at most Max ranks on at most Max hosts.
type Problem struct {
	Graph *job.Graph
	Site  *topology.Site
	// PerNode, if set, is the ranks on each host used; one takes the remainder.
	PerNode    int
	Contiguous bool
	// Better orders costs.
	Better func(a, b cost.Cost) bool
	// Stop ends the search early, with the best so far.
	Stop func() bool
}

// partial is what the ranks placed so far cost among themselves.
type partial struct {
	busiest, total float64
	waits          [Max]float64
}

// search gives each host in turn a set of ranks. Hosts come switch after switch,
// so a link's load is known as soon as the last host below it has its set.
type search struct {
	Problem
	all set
	// sent[rank][peers] is the traffic from a rank to a set, and leaving[ranks] the
	// bytes of the busier direction between a set and the rest.
	sent    [Max][1 << Max]job.Volume
	leaving [1 << Max]float64
	paths   [Max][Max]topology.Link
	// onward[a][b] is at most the path from host a to any host after b, and inward the way back.
	onward, inward [Max][Max]topology.Link
	// room[host] is the slots from that host on.
	room [Max + 1]int
	// twins[rank] are the lower ranks that could trade places with it at no cost.
	twins [Max]set

	sets        [Max]set
	best        []int32
	bestCost    cost.Cost
	bestCrosses int
}

// Solve returns each rank's node in the best placement, or nil if there is none.
// It starts from incumbent, at its cost, if that is not nil. Of equal placements
// it takes the one whose consecutive ranks change switch the least often.
func Solve(p Problem, incumbent []int32, itsCost cost.Cost) []int32 {
	s := &search{Problem: p, all: set(1<<p.Graph.Ranks() - 1), best: incumbent, bestCost: itsCost}
	s.bestCrosses = s.crosses(incumbent)
	s.tabulateTraffic()
	s.tabulatePaths()
	s.branch(0, s.all, partial{})
	return s.best
}

func (s *search) tabulateTraffic() {
	ranks := s.Graph.Ranks()
	for rank := range ranks {
		for _, arc := range s.Graph.Of(int32(rank)) {
			s.sent[rank][1<<arc.Peer] = arc.Out
		}
		for peers := 1; peers <= int(s.all); peers++ {
			s.sent[rank][peers] = s.sent[rank][peers&-peers].Plus(s.sent[rank][peers&(peers-1)])
		}
	}
	for group := range s.all {
		s.leaving[group] = max(s.between(group, s.all&^group).Bytes, s.between(s.all&^group, group).Bytes)
	}
	for a := range ranks {
		for b := range a {
			alike := !s.Contiguous && s.sent[a][1<<b] == s.sent[b][1<<a]
			for other := range ranks {
				alike = alike && (other == a || other == b ||
					s.sent[a][1<<other] == s.sent[b][1<<other] && s.sent[other][1<<a] == s.sent[other][1<<b])
			}
			if alike {
				s.twins[a] |= 1 << b
			}
		}
	}
}

func (s *search) tabulatePaths() {
	hosts := s.Site.Hosts
	for a := len(hosts) - 1; a >= 0; a-- {
		s.room[a] = s.room[a+1] + int(hosts[a].Slots)
		onward, inward := topology.Unusable, topology.Unusable
		for b := len(hosts) - 1; b >= 0; b-- {
			s.onward[a][b], s.inward[a][b] = onward, inward
			s.paths[a][b] = s.Site.Topology.Path(hosts[a].Node, hosts[b].Node)
			onward, inward = onward.Least(s.paths[a][b]), inward.Least(s.Site.Topology.Path(hosts[b].Node, hosts[a].Node))
		}
	}
}

func (s *search) between(senders, receivers set) (volume job.Volume) {
	for ; senders != 0; senders &= senders - 1 {
		volume = volume.Plus(s.sent[bits.TrailingZeros8(senders)][receivers])
	}
	return volume
}

// branch tries every set of the ranks left on a host.
func (s *search) branch(host int, left set, before partial) {
	if host < Max/2 && s.Stop() {
		return
	}
	for group := left; ; group = (group - 1) & left {
		if now := before; s.allows(host, group, left) && s.add(host, group, &now) {
			rest := left &^ group
			switch bound := s.bound(host, rest, &now); {
			case s.best != nil && s.Better(s.bestCost, bound):
			case s.best != nil && !s.Better(bound, s.bestCost) && s.leastCrosses(host, rest) >= s.bestCrosses:
			case host == len(s.Site.Hosts)-1:
				s.record(bound)
			default:
				s.branch(host+1, rest, now)
			}
		}
		if group == 0 {
			return
		}
	}
}

func (s *search) allows(host int, group, left set) bool {
	count, ranks := bits.OnesCount8(group), bits.OnesCount8(left)
	if count > int(s.Site.Hosts[host].Slots) || ranks-count > s.room[host+1] {
		return false
	}
	if s.PerNode > 0 && count != 0 && count != s.PerNode && count != ranks%s.PerNode {
		return false
	}
	if s.Contiguous && group != 0 && bits.Len8(group)-bits.TrailingZeros8(group) != count {
		return false
	}
	for ranks := group; ranks != 0; ranks &= ranks - 1 {
		if s.twins[bits.TrailingZeros8(ranks)]&left&^group != 0 {
			return false
		}
	}
	return true
}

// add puts a group on a host, and reports whether it can reach its peers from there.
func (s *search) add(host int, group set, p *partial) bool {
	t, hosts := s.Site.Topology, s.Site.Hosts
	s.sets[host] = group
	p.busiest = topology.Larger(p.busiest, s.leaving[group]*s.Site.Uplink(int32(host)).PerByte)
	for other, peers := range s.sets[:host] {
		if group == 0 || peers == 0 {
			continue
		}
		out, back := s.send(group, peers, s.paths[host][other], p), s.send(peers, group, s.paths[other][host], p)
		if t.HasBroken() && out.Plus(back) != (job.Volume{}) && t.Broken(hosts[host].Node, hosts[other].Node) {
			return false
		}
		if !t.IsTree() {
			p.busiest = max(p.busiest, out.Bytes*s.paths[host][other].PerByte, back.Bytes*s.paths[other][host].PerByte)
		}
	}
	for index := s.Site.Leaf[host]; t.IsTree() && index != topology.None; index = s.Site.Switches[index].Parent {
		at := &s.Site.Switches[index]
		if int(at.End) != host+1 {
			break
		}
		var below set
		for _, ranks := range s.sets[at.First:at.End] {
			below |= ranks
		}
		p.busiest = topology.Larger(p.busiest, s.leaving[below]*at.Uplink.PerByte)
	}
	return true
}

// send prices, and returns, the traffic from one set to another.
func (s *search) send(senders, receivers set, path topology.Link, p *partial) (volume job.Volume) {
	for ; senders != 0; senders &= senders - 1 {
		rank := bits.TrailingZeros8(senders)
		sent := s.sent[rank][receivers]
		p.waits[rank] += float64(sent.Messages * path.Latency)
		volume = volume.Plus(sent)
	}
	p.total += path.Seconds(volume.Messages, volume.Bytes)
	return volume
}

// bound adds the traffic between the ranks placed and the rest, on the best paths left.
func (s *search) bound(host int, rest set, placed *partial) cost.Cost {
	p := *placed
	for other, group := range s.sets[:host+1] {
		if group != 0 && rest != 0 {
			s.send(group, rest, s.onward[other][host], &p)
			s.send(rest, group, s.inward[other][host], &p)
		}
	}
	var wait float64
	for _, seconds := range p.waits {
		wait = topology.Larger(wait, seconds)
	}
	return cost.Cost{Time: p.busiest + wait, Total: p.total}
}

// leastCrosses counts the changes of switch between consecutive ranks that are already certain.
func (s *search) leastCrosses(host int, rest set) (count int) {
	for a, group := range s.sets[:host+1] {
		for b, other := range s.sets[:host+1] {
			if s.Site.Leaf[a] != s.Site.Leaf[b] {
				count += bits.OnesCount8(group << 1 & other)
			}
		}
		if int(s.Site.Switches[s.Site.Leaf[a]].Direct) <= host+1 {
			count += bits.OnesCount8(group<<1&rest) + bits.OnesCount8(group>>1&rest)
		}
	}
	return count
}

func (s *search) crosses(nodes []int32) (count int) {
	parent := s.Site.Topology.Parent
	for rank := 1; rank < len(nodes); rank++ {
		if parent[nodes[rank]] != parent[nodes[rank-1]] {
			count++
		}
	}
	return count
}

func (s *search) record(price cost.Cost) {
	nodes := make([]int32, s.Graph.Ranks())
	for host, group := range s.sets[:len(s.Site.Hosts)] {
		for ; group != 0; group &= group - 1 {
			nodes[bits.TrailingZeros8(group)] = s.Site.Hosts[host].Node
		}
	}
	s.best, s.bestCost, s.bestCrosses = nodes, price, s.crosses(nodes)
}
