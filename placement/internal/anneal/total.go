package anneal

// score is the true cost of a layout, most important part first.
type score struct {
	broken, time, total int64
}

func (s score) below(other score) bool {
	if s.broken != other.broken {
		return s.broken < other.broken
	}
	if s.time != other.time {
		return s.time < other.time
	}
	return s.total < other.total
}

// scorer keeps a layout's cost up to date.
type scorer interface {
	// try makes the moves in layout.host, and returns the change in the energy that
	// annealing lowers. It may give up, with a higher figure, on passing limit.
	try(moves []move, limit float64) float64
	// keep makes the moves last tried part of the cost.
	keep()
	score() score
	// refocus adapts the energy to the search's progress, from 0 to 1, and may
	// rewrite focus, the list from which ranks are drawn.
	refocus(progress float64, focus []int32)
}

// totalScorer's energy is the total cost itself.
type totalScorer struct {
	*Arena
	*layout
	total, change int64
}

func newTotalScorer(a *Arena, l *layout) *totalScorer {
	s := &totalScorer{Arena: a, layout: l}
	for rank, host := range l.host {
		for _, flow := range a.of(int32(rank)) {
			latency, perByte := a.path(host, l.host[flow.peer])
			s.total += int64(flow.outMessages)*latency + int64(flow.outBytes)*perByte
		}
	}
	return s
}

func (s *totalScorer) try(moves []move, _ float64) float64 {
	s.change = 0
	for _, m := range moves {
		s.change += s.shift(m)
		s.host[m.rank] = m.to
	}
	return float64(s.change)
}

// shift returns what one move adds to the total.
func (s *totalScorer) shift(m move) (change int64) {
	hosts, hostOf := s.hosts, s.host
	from, to := hosts[m.from], hosts[m.to]
	oldRoutes, newRoutes := s.routesFrom(m.from), s.routesFrom(m.to)
	arcs := s.of(m.rank)
	for i := range arcs {
		flow := &arcs[i]
		at := hostOf[flow.peer]
		peer := &hosts[at]
		oldRoute, newRoute := &oldRoutes[peer.group], &newRoutes[peer.group]
		messages, bytes := int64(flow.messages), int64(flow.bytes)
		before := messages*int64(from.latency+oldRoute.latency+peer.latency) + bytes*int64(max(from.perByte, oldRoute.perByte, peer.perByte))
		after := messages*int64(to.latency+newRoute.latency+peer.latency) + bytes*int64(max(to.perByte, newRoute.perByte, peer.perByte))
		change += after&apart(at, m.to) - before&apart(at, m.from)
	}
	return change
}

// apart is a mask: all ones for different hosts, and zero for the same. A branch
// here would be mispredicted half of the time.
func apart(a, b int32) int64 { return -int64(a^b) >> 63 }

func (s *totalScorer) keep()                    { s.total += s.change }
func (s *totalScorer) score() score             { return score{total: s.total} }
func (s *totalScorer) refocus(float64, []int32) {}
