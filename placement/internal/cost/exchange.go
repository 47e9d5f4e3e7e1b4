package cost

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
	"github.com/huddle-sched/huddle/placement/traffic"
)

type exchangeScratch struct {
	// below counts the members under each vertex, and touched lists where that is not zero.
	below   []float64
	touched []int32
	// island and members are a union-find over vertices.
	island  []int32
	members []float64
}

// addTreeExchange prices an all-to-all from the number of members below each
// link, without visiting its pairs.
func (m *Meter) addTreeExchange(exchange traffic.Exchange, nodes []int32) {
	t, s := m.topology, &m.exchange
	if s.below == nil {
		s.below, s.members, s.island = make([]float64, len(t.Parent)), make([]float64, len(t.Parent)), make([]int32, len(t.Parent))
	}
	for _, rank := range exchange.Ranks {
		s.members[nodes[rank]]++
		for vertex := nodes[rank]; vertex != topology.None; vertex = t.Parent[vertex] {
			if s.below[vertex]++; s.below[vertex] == 1 {
				s.touched, s.island[vertex] = append(s.touched, vertex), vertex
			}
		}
	}
	all, volume := float64(len(exchange.Ranks)), job.PerPair(exchange)

	// A member pays a link's latency once for each member on the link's other side.
	var asOutsider float64
	for _, vertex := range s.touched {
		if inside := s.below[vertex]; inside < all {
			bytes := float64(inside * (all - inside) * volume.Bytes)
			m.carry(vertex, bytes, bytes)
			asOutsider += float64(inside * t.Uplink[vertex].Latency)
		}
	}
	for _, rank := range exchange.Ranks {
		latency := asOutsider
		for vertex := nodes[rank]; s.below[vertex] < all; vertex = t.Parent[vertex] {
			latency += float64((all - s.below[vertex] - s.below[vertex]) * t.Uplink[vertex].Latency)
		}
		wait := float64(latency * volume.Messages)
		m.waits[rank] += wait
		m.total += wait
	}

	// Joining the links fastest first, each is the slowest on the paths that it completes.
	slices.SortFunc(s.touched, func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.Uplink[a].PerByte, t.Uplink[b].PerByte), cmp.Compare(a, b))
	})
	for _, vertex := range s.touched {
		if s.below[vertex] < all {
			lower, upper := s.find(vertex), s.find(t.Parent[vertex])
			m.total += float64(2 * s.members[lower] * s.members[upper] * volume.Bytes * t.Uplink[vertex].PerByte)
			s.island[lower] = upper
			s.members[upper] += s.members[lower]
		}
	}
	for _, vertex := range s.touched {
		s.below[vertex], s.members[vertex] = 0, 0
	}
	s.touched = s.touched[:0]
}

func (s *exchangeScratch) find(vertex int32) int32 {
	for s.island[vertex] != vertex {
		s.island[vertex] = s.island[s.island[vertex]]
		vertex = s.island[vertex]
	}
	return vertex
}
