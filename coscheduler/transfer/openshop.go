package transfer

import "slices"

// span is a time for which a pair runs.
type span struct {
	pair          int32
	start, length float64
}

// shop schedules with interruptions, and ends when its busiest port alone would (Gonzalez and Sahni's open shop).
//
// A free port takes its first pair whose other port is free too. A port is critical once its work
// fills all the time left; it must then never rest, and takes a partner from others along an alternating path.
type shop struct {
	ports         []port
	trails        []trail
	edges         []edge
	finished      []bool
	now, deadline float64
	// events has the ports by the time that their edge ends, or that they turn critical.
	events heap
	spans  []span

	freed, frontier []int32
	search          int32
	looks           float64
}

type port struct {
	neighbours []neighbour
	// work is what was left when the running edge started.
	work, since float64
	running     neighbour
}

// trail is all that a search needs of a port. It is kept apart, so that the trails of thousands of ports stay in the cache.
type trail struct {
	// partner is the port with which this one runs, if that is critical, and else none.
	partner int32
	// A search reached this port over the edge via, whose port is the one that the search came from.
	search int32
	via    neighbour
}

type neighbour struct{ edge, port int32 }

var resting = neighbour{none, none}

type edge struct {
	pair, span int32
	left       float64
}

// openShop returns spans by their start. It gives up once its searches look at edges so often that they would pass the allowance.
func (p *problem) openShop(order []int32, length func(*pair) float64, allowance float64) (spans []span, finished bool) {
	s := &shop{ports: slices.Repeat([]port{{running: resting}}, len(p.links)), trails: slices.Repeat([]trail{{partner: none}}, len(p.links)),
		edges: make([]edge, len(order)), finished: make([]bool, len(order)), spans: make([]span, 0, len(order))}
	for i, id := range order {
		s.edges[i] = edge{pair: id, left: length(&p.pairs[id])}
		for side, own := range p.pairs[id].links[:2] {
			port := &s.ports[own]
			if port.neighbours == nil {
				s.freed = append(s.freed, own)
			}
			port.neighbours = append(port.neighbours, neighbour{int32(i), p.pairs[id].links[1-side]})
			port.work += s.edges[i].left
			s.deadline = max(s.deadline, port.work)
		}
	}
	for s.employFreed(); len(s.events) > 0 && s.looks <= searchHeadStart+allowance*(s.now/s.deadline); s.employFreed() {
		for s.now = s.events[0].key; len(s.events) > 0 && s.events[0].key == s.now; {
			s.wake(s.events.pop().id)
		}
	}
	return slices.DeleteFunc(s.spans, func(s span) bool { return s.length == 0 }), len(s.events) == 0
}

// wake frees a port if the event still holds.
func (s *shop) wake(id int32) {
	switch port := &s.ports[id]; {
	case port.running == resting:
		if port.work > 0 && s.isCritical(id) {
			s.freed = append(s.freed, id)
		}
	case port.since+s.edges[port.running.edge].left == s.now:
		s.freed = append(s.freed, id, port.running.port)
		s.stop(id)
	}
}

func (s *shop) isCritical(id int32) bool {
	port := &s.ports[id]
	if port.running == resting {
		return s.now+port.work >= s.deadline
	}
	return port.since+port.work >= s.deadline
}

func (s *shop) employFreed() {
	for _, id := range s.freed {
		if s.ports[id].running == resting && s.ports[id].work > 0 && s.isCritical(id) && !s.takeFree(id) {
			s.takeFromOthers(id)
		}
	}
	for _, id := range s.freed {
		if port := &s.ports[id]; port.running == resting && port.work > 0 && !s.takeFree(id) {
			s.events.push(s.deadline-port.work, id)
		}
	}
	s.freed = s.freed[:0]
}

// takeFree starts the port's first edge whose other port rests. It drops the finished edges that it passes.
func (s *shop) takeFree(id int32) bool {
	neighbours, kept := s.ports[id].neighbours, 0
	for i, next := range neighbours {
		if s.finished[next.edge] {
			continue
		}
		neighbours[kept] = next
		if kept++; s.ports[next.port].running == resting {
			copy(neighbours[i+1-kept:], neighbours[:kept])
			s.ports[id].neighbours = neighbours[i+1-kept:]
			s.start(id, next)
			return true
		}
	}
	s.ports[id].neighbours = neighbours[:kept]
	return false
}

// takeFromOthers finds the shortest alternating path from a critical port to one that rests or may rest.
// There always is one, since some matching covers all critical ports.
func (s *shop) takeFromOthers(critical int32) {
	s.search++
	s.frontier = append(s.frontier[:0], critical)
	for i := 0; ; i++ {
		from := s.frontier[i]
		s.looks += float64(len(s.ports[from].neighbours))
		for _, next := range s.ports[from].neighbours {
			trail := &s.trails[next.port]
			if trail.search == s.search || s.finished[next.edge] {
				continue
			}
			trail.search, trail.via = s.search, neighbour{next.edge, from}
			if trail.partner == none {
				s.flip(next.port)
				return
			}
			s.frontier = append(s.frontier, trail.partner)
		}
	}
}

// flip runs the edges by which the search came to a port, in place of those between them.
func (s *shop) flip(id int32) {
	if displaced := s.ports[id].running; displaced != resting {
		s.stop(id)
		s.freed = append(s.freed, displaced.port)
	}
	for id != none {
		via := s.trails[id].via
		abandoned := s.ports[via.port].running.port
		if abandoned != none {
			s.stop(abandoned)
		}
		s.start(id, via)
		id = abandoned
	}
}

func (s *shop) start(id int32, with neighbour) {
	own, other, edge := &s.ports[id], &s.ports[with.port], &s.edges[with.edge]
	own.running, other.running = with, neighbour{with.edge, id}
	own.since, other.since, edge.span = s.now, s.now, int32(len(s.spans))
	if s.isCritical(id) {
		s.trails[with.port].partner = id
	}
	if s.isCritical(with.port) {
		s.trails[id].partner = with.port
	}
	s.spans = append(s.spans, span{pair: edge.pair, start: s.now})
	s.events.push(s.now+edge.left, id)
}

func (s *shop) stop(id int32) {
	own := &s.ports[id]
	other, edge, ran := &s.ports[own.running.port], &s.edges[own.running.edge], s.now-own.since
	edge.left, own.work, other.work, s.spans[edge.span].length = edge.left-ran, own.work-ran, other.work-ran, ran
	s.trails[id].partner, s.trails[own.running.port].partner, s.finished[own.running.edge] = none, none, edge.left == 0
	own.running, other.running = resting, resting
}
