package anneal

import "github.com/huddle-sched/huddle/placement/internal/topology"

const (
	// The norms sharpen as the search goes on, from p = 2^firstSquarings to 2^lastSquarings.
	firstSquarings = 3
	lastSquarings  = 5
	// totalShare is the total cost's part in the energy at the start. It keeps the
	// ranks that are not yet critical in good shape.
	totalShare = 0.3
	totalEnd   = 0.02
	focusShare = 0.5
)

// timeScorer's energy is a norm of the links' times plus a norm of the ranks' waits.
type timeScorer struct {
	*totalScorer
	// links has each vertex's up and down directions and then, on pairs, each directed pair.
	links, waits norm
	// turning is the change, during one move, in the bytes whose path turns at each vertex.
	turning     []int64
	totalWeight float64
	blame       []float64
}

func newTimeScorer(a *Arena, l *layout) *timeScorer {
	s := &timeScorer{totalScorer: newTotalScorer(a, l), turning: make([]int64, len(a.parent)), blame: make([]float64, len(a.parent))}
	s.links.items, s.waits.items = make([]item, 2*len(a.parent)), make([]item, a.ranks)
	for vertex, perByte := range a.perByte {
		s.links.items[2*vertex].price, s.links.items[2*vertex+1].price = int64(perByte), int64(perByte)
	}
	if !a.isTree {
		for _, via := range a.routes {
			s.links.items = append(s.links.items, item{price: int64(via.perByte)})
		}
	}
	for rank, host := range l.host {
		s.waits.items[rank].price = 1
		for _, flow := range a.of(int32(rank)) {
			peer := l.host[flow.peer]
			latency, _ := a.path(host, peer)
			s.waits.items[rank].amount += int64(flow.outMessages) * latency
			if peer == host {
				s.turning[host] += int64(flow.outBytes)
				continue
			}
			s.turning[a.routesFrom(host)[a.hosts[peer].group].meet] += int64(flow.outBytes)
			if !a.isTree {
				s.links.add(s.pair(host, peer), int64(flow.outBytes))
			}
		}
		s.climb(host, a.sent[rank], a.received[rank])
	}
	s.links.settle()
	s.links.keep()
	return s
}

func (s *timeScorer) pair(from, to int32) int32 {
	return int32(2*len(s.parent)+int(from)*s.groups) + to
}

// climb adds what ranks on a host send and receive to the links above it, less
// the bytes that turn below each link.
func (s *timeScorer) climb(vertex int32, sent, received int64) {
	var turned int64
	for ; s.parent[vertex] != topology.None; vertex = s.parent[vertex] {
		turned, s.turning[vertex] = turned+s.turning[vertex], 0
		s.links.add(2*vertex, sent-turned)
		s.links.add(2*vertex+1, received-turned)
	}
}

func (s *timeScorer) try(moves []move, _ float64) float64 {
	s.change = 0
	for _, m := range moves {
		s.shift(m)
		if !s.isTree {
			s.shiftPairs(m)
		}
		s.climb(m.from, -s.sent[m.rank], -s.received[m.rank])
		s.climb(m.to, s.sent[m.rank], s.received[m.rank])
		s.host[m.rank] = m.to
	}
	return s.links.settle() + s.waits.settle() + float64(float64(s.change)*s.totalWeight)
}

// shift notes what one move does to the total, the waits and the turning bytes.
func (s *timeScorer) shift(m move) {
	hosts, hostOf, turning := s.hosts, s.host, s.turning
	from, to := hosts[m.from], hosts[m.to]
	oldRoutes, newRoutes := s.routesFrom(m.from), s.routesFrom(m.to)
	var wait, total, leftBehind, joined int64
	arcs := s.of(m.rank)
	for i := range arcs {
		flow := &arcs[i]
		at := hostOf[flow.peer]
		peer := &hosts[at]
		oldRoute, newRoute := &oldRoutes[peer.group], &newRoutes[peer.group]
		wasApart, isApart := apart(at, m.from), apart(at, m.to)
		latency := int64(to.latency+newRoute.latency+peer.latency)&isApart - int64(from.latency+oldRoute.latency+peer.latency)&wasApart
		perByte := int64(max(to.perByte, newRoute.perByte, peer.perByte))&isApart - int64(max(from.perByte, oldRoute.perByte, peer.perByte))&wasApart
		bytes := int64(flow.bytes)
		total += int64(flow.messages)*latency + bytes*perByte
		turning[oldRoute.meet] -= bytes & wasApart
		turning[newRoute.meet] += bytes & isApart
		leftBehind += bytes &^ wasApart
		joined += bytes &^ isApart
		if latency != 0 {
			wait += int64(flow.outMessages) * latency
			s.waits.add(flow.peer, int64(flow.messages-flow.outMessages)*latency)
		}
	}
	turning[m.from] -= leftBehind
	turning[m.to] += joined
	s.waits.add(m.rank, wait)
	s.change += total
}

func (s *timeScorer) shiftPairs(m move) {
	for _, flow := range s.of(m.rank) {
		at, out, in := s.host[flow.peer], int64(flow.outBytes), int64(flow.bytes-flow.outBytes)
		if at != m.from {
			s.links.add(s.pair(m.from, at), -out)
			s.links.add(s.pair(at, m.from), -in)
		}
		if at != m.to {
			s.links.add(s.pair(m.to, at), out)
			s.links.add(s.pair(at, m.to), in)
		}
	}
}

func (s *timeScorer) keep() {
	s.totalScorer.keep()
	s.links.keep()
	s.waits.keep()
}

func (s *timeScorer) score() score {
	return score{time: s.links.largest() + s.waits.largest(), total: s.total}
}

// refocus sharpens the norms, and fills part of focus with ranks in proportion to
// their blame: their own wait, and their part of each link above them.
func (s *timeScorer) refocus(progress float64, focus []int32) {
	squarings := min(firstSquarings+int(progress*float64(lastSquarings-firstSquarings+1)), lastSquarings)
	s.links.rescale(squarings)
	s.waits.rescale(squarings)
	s.totalWeight = (float64(totalShare*(1-progress)) + totalEnd) * (s.links.value + s.waits.value) / float64(max(s.total, 1))

	clear(s.blame)
	for host, members := range s.members {
		for vertex := int32(host); len(members) > 0 && vertex != topology.None; vertex = s.parent[vertex] {
			s.blame[vertex] += float64(len(members))
		}
	}
	var all float64
	for vertex, ranks := range s.blame {
		if ranks > 0 {
			blame := s.links.blame(int32(2*vertex)) + s.links.blame(int32(2*vertex+1))
			s.blame[vertex], all = blame/ranks, all+blame
		}
	}
	focus = focus[s.ranks:]
	step := (all + s.waits.value) / float64(len(focus))
	var owed float64
	for rank, host := range s.host {
		owed += s.waits.blame(int32(rank))
		for vertex := host; vertex != topology.None; vertex = s.parent[vertex] {
			owed += s.blame[vertex]
		}
		for ; owed > step/2 && len(focus) > 0; owed -= step {
			focus[0], focus = int32(rank), focus[1:]
		}
	}
}
