package anneal

import "math"

// reachScorer puts the number of talking ranks on unreachable pairs before any cost.
type reachScorer struct {
	scorer
	arena          *Arena
	layout         *layout
	broken, change int64
}

func newReachScorer(inner scorer, a *Arena, l *layout) *reachScorer {
	s := &reachScorer{scorer: inner, arena: a, layout: l}
	for rank, host := range l.host {
		s.broken += s.brokenAt(int32(rank), host)
	}
	s.broken /= 2
	return s
}

// brokenAt counts the peers that a rank could not reach from a host.
func (s *reachScorer) brokenAt(rank, host int32) (count int64) {
	site := s.arena.site
	for _, flow := range s.arena.of(rank) {
		if site.Topology.Broken(site.Hosts[host].Node, site.Hosts[s.layout.host[flow.peer]].Node) {
			count++
		}
	}
	return count
}

func (s *reachScorer) try(moves []move) float64 {
	s.change = 0
	for _, m := range moves {
		s.change += s.brokenAt(m.rank, m.to) - s.brokenAt(m.rank, m.from)
		s.layout.host[m.rank] = m.to
	}
	if s.change > 0 {
		return math.Inf(1)
	}
	s.layout.undo(moves)
	change := s.scorer.try(moves)
	if s.broken > 0 { // wander freely until a way out turns up
		return math.Inf(-1)
	}
	return change
}

func (s *reachScorer) keep() {
	s.broken += s.change
	s.scorer.keep()
}

func (s *reachScorer) score() score {
	score := s.scorer.score()
	score.broken = s.broken
	return score
}
