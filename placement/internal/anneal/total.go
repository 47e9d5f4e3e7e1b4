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
	// try makes the moves in layout.host, and returns the change in the energy that annealing lowers.
	try(moves []move) float64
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
	// spareRows stand in for rows of the table of routes, where there is none.
	spareRows [2][]route
}

func newTotalScorer(a *Arena, l *layout) *totalScorer {
	s := &totalScorer{Arena: a, layout: l}
	if a.routes == nil {
		s.spareRows = [2][]route{make([]route, a.hosts), make([]route, a.hosts)}
	}
	for rank, host := range l.host {
		for _, flow := range a.of(int32(rank)) {
			path := a.route(host, l.host[flow.peer])
			s.total += int64(flow.outMessages)*int64(path.latency) + int64(flow.outBytes)*int64(path.perByte)
		}
	}
	return s
}

// rows returns the routes from a move's two ends, by host, right for the hosts of the rank's peers.
func (s *totalScorer) rows(m move) (before, after []route) {
	if s.routes != nil {
		return s.routes[m.from*s.hosts:][:s.hosts], s.routes[m.to*s.hosts:][:s.hosts]
	}
	before, after = s.spareRows[0], s.spareRows[1]
	for _, flow := range s.of(m.rank) {
		at := s.host[flow.peer]
		before[at], after[at] = s.route(m.from, at), s.route(m.to, at)
	}
	return before, after
}

func (s *totalScorer) try(moves []move) float64 {
	s.change = 0
	for _, m := range moves {
		before, after := s.rows(m)
		s.change += shiftTotal(s.of(m.rank), s.host, before, after)
		s.host[m.rank] = m.to
	}
	return float64(s.change)
}

// shiftTotal returns what a rank's move adds to the total.
func shiftTotal(arcs []arc, hostOf []int32, before, after []route) (change int64) {
	after = after[:len(before)]
	for i := range arcs {
		flow := &arcs[i]
		at := hostOf[flow.peer]
		was, is := &before[at], &after[at]
		change += int64(flow.messages)*int64(is.latency-was.latency) + int64(flow.bytes)*int64(is.perByte-was.perByte)
	}
	return change
}

func (s *totalScorer) keep()                    { s.total += s.change }
func (s *totalScorer) score() score             { return score{total: s.total} }
func (s *totalScorer) refocus(float64, []int32) {}
