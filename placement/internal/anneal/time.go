package anneal

import "slices"

const (
	// The norms sharpen as the search goes on, from p = 2^firstSquarings to 2^lastSquarings.
	firstSquarings = 3
	lastSquarings  = 5
	// The total cost has a part in the energy, fadingTotalShare of which is gone by
	// the end. It keeps the ranks that are not yet critical in good shape.
	fadingTotalShare  = 0.2
	lastingTotalShare = 0.02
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
	vertices := len(a.uplinks)
	s := &timeScorer{totalScorer: newTotalScorer(a, l), turning: make([]int64, vertices), blame: make([]float64, vertices)}
	s.links.items, s.waits.items = make([]item, 2*vertices), make([]item, a.ranks)
	for vertex, uplink := range a.uplinks {
		s.links.items[2*vertex].price, s.links.items[2*vertex+1].price = int64(uplink.perByte), int64(uplink.perByte)
	}
	if a.countsPairs() {
		s.links.items = slices.Grow(s.links.items, len(a.routes))
		for _, path := range a.routes {
			s.links.items = append(s.links.items, item{price: int64(path.perByte)})
		}
	}
	for rank, host := range l.host {
		s.waits.items[rank].price = 1
		for _, flow := range a.of(int32(rank)) {
			path := a.route(host, l.host[flow.peer])
			s.waits.items[rank].amount += int64(flow.outMessages) * int64(path.latency)
			s.turning[path.top] += int64(flow.outBytes)
			if a.countsPairs() {
				s.links.add(s.pair(host, l.host[flow.peer]), int64(flow.outBytes))
			}
		}
		s.climb(host, a.sent[rank], a.received[rank])
	}
	s.links.settle()
	s.links.keep()
	return s
}

// countsPairs reports whether the time counts each pair as a link. Too many pairs are left to the final pricing.
func (a *Arena) countsPairs() bool { return !a.byTotal && !a.isTree && a.routes != nil }

func (s *timeScorer) pair(from, to int32) int32 { return int32(2*len(s.uplinks)) + from*s.hosts + to }

// climb adds what ranks on a host send and receive to the links above it, less
// the bytes that turn below each link.
func (s *timeScorer) climb(vertex int32, sent, received int64) {
	var turned int64
	for ; vertex != s.hosts; vertex = s.uplinks[vertex].top {
		turned, s.turning[vertex] = turned+s.turning[vertex], 0
		s.links.add(2*vertex, sent-turned)
		s.links.add(2*vertex+1, received-turned)
	}
}

func (s *timeScorer) try(moves []move) float64 {
	s.change = 0
	var sent, received int64
	for i, m := range moves {
		s.shift(m)
		s.host[m.rank] = m.to
		if m.from > m.to {
			sent, received = sent-s.sent[m.rank], received-s.received[m.rank]
		} else {
			sent, received = sent+s.sent[m.rank], received+s.received[m.rank]
		}
		// Moves between the same two hosts share one climb.
		low, high := min(m.from, m.to), max(m.from, m.to)
		if i+1 == len(moves) || min(moves[i+1].from, moves[i+1].to) != low || max(moves[i+1].from, moves[i+1].to) != high {
			s.climb(low, -sent, -received)
			s.climb(high, sent, received)
			sent, received = 0, 0
		}
	}
	return s.links.settle() + s.waits.settle() + float64(float64(s.change)*s.totalWeight)
}

// shift notes what one move does to the total, the waits, the turning bytes and the pairs.
func (s *timeScorer) shift(m move) {
	arcs := s.of(m.rank)
	before, after := s.rows(m)
	s.change += shiftTotal(arcs, s.host, before, after)
	shiftTurning(arcs, s.host, before, after, s.turning)
	s.waits.add(m.rank, shiftWaits(arcs, s.host, before, after, &s.waits))
	if !s.countsPairs() {
		return
	}
	for _, flow := range arcs {
		at, out, in := s.host[flow.peer], int64(flow.outBytes), int64(flow.bytes-flow.outBytes)
		s.links.add(s.pair(m.from, at), -out)
		s.links.add(s.pair(at, m.from), -in)
		s.links.add(s.pair(m.to, at), out)
		s.links.add(s.pair(at, m.to), in)
	}
}

func shiftTurning(arcs []arc, hostOf []int32, before, after []route, turning []int64) {
	for i := range arcs {
		at, bytes := hostOf[arcs[i].peer], int64(arcs[i].bytes)
		turning[before[at].top] -= bytes
		turning[after[at].top] += bytes
	}
}

// shiftWaits changes the waits of a moving rank's peers, and returns the change in its own.
func shiftWaits(arcs []arc, hostOf []int32, before, after []route, waits *norm) (own int64) {
	for i := range arcs {
		flow := &arcs[i]
		at := hostOf[flow.peer]
		if latency := int64(after[at].latency - before[at].latency); latency != 0 {
			own += int64(flow.outMessages) * latency
			waits.add(flow.peer, int64(flow.messages-flow.outMessages)*latency)
		}
	}
	return own
}

func (s *timeScorer) keep() {
	s.totalScorer.keep()
	s.links.keep()
	s.waits.keep()
}

func (s *timeScorer) score() score {
	return score{time: s.links.largest() + s.waits.largest(), total: s.total}
}

// refocus sharpens the norms, and fills focus, past its entry for each rank, with
// ranks in proportion to their blame: their own wait, and their part of each link above.
func (s *timeScorer) refocus(progress float64, focus []int32) {
	squarings := min(firstSquarings+int(progress*float64(lastSquarings-firstSquarings+1)), lastSquarings)
	s.links.rescale(squarings)
	s.waits.rescale(squarings)
	s.totalWeight = (float64(fadingTotalShare*(1-progress)) + lastingTotalShare) * (s.links.value + s.waits.value) / float64(max(s.total, 1))

	clear(s.blame)
	for host, members := range s.members {
		for vertex := int32(host); len(members) > 0 && vertex != s.hosts; vertex = s.uplinks[vertex].top {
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
		for vertex := host; vertex != s.hosts; vertex = s.uplinks[vertex].top {
			owed += s.blame[vertex]
		}
		for ; owed > step/2 && len(focus) > 0; owed -= step {
			focus[0], focus = int32(rank), focus[1:]
		}
	}
}
