package solve

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/mapping"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// nearEqual is how much more, on the objective, ranks in plain order may cost.
const nearEqual = 1.003

// tidy prefers ranks in plain order, switch after switch, to a scrambled placement
// that costs about the same. Such a gain is only the noise of measurement, and a
// real program follows its rank order in more ways than its traffic shows.
func (s *solver) tidy(a *attempt) {
	hosts := s.hostsOf(a.best.nodes)
	if s.acceptInOrder(a, hosts) || !s.Steered.IsTree() {
		return
	}
	// Unequal switches and nodes may each suit their own stretch of the ranks.
	sum, count := map[int32]int64{}, map[int32]int64{}
	for rank, node := range a.best.nodes {
		sum[node] += int64(rank)
	}
	parent := s.Steered.Parent
	for _, host := range hosts {
		count[host.Node] = int64(host.Slots)
		for vertex := parent[host.Node]; vertex != topology.None; vertex = parent[vertex] {
			sum[vertex] += sum[host.Node]
			count[vertex] += int64(host.Slots)
		}
	}
	depth := s.Steered.Depth
	slices.SortFunc(hosts, func(first, second topology.Host) int {
		x, y := first.Node, second.Node
		for parent[x] != parent[y] {
			if depth[x] > depth[y] {
				x = parent[x]
			} else {
				y = parent[y]
			}
		}
		return cmp.Or(cmp.Compare(sum[x]*count[y], sum[y]*count[x]), cmp.Compare(x, y))
	})
	s.acceptInOrder(a, hosts)
}

func (s *solver) acceptInOrder(a *attempt, hosts []topology.Host) bool {
	plain := s.price(s.meter, mapping.Pour(s.inOrder, hosts))
	accepted := !plain.broken && s.objective(plain.cost) <= s.objective(a.best.cost)*nearEqual
	if accepted {
		a.best = plain
	}
	return accepted
}

// hostsOf returns the nodes in use, in the topology's order, with their ranks as their slots.
func (s *solver) hostsOf(nodes []int32) (hosts []topology.Host) {
	positions := make([]int32, len(nodes))
	for rank, node := range nodes {
		positions[rank] = s.Steered.Position[node]
	}
	slices.Sort(positions)
	for i, position := range positions {
		if i == 0 || position != positions[i-1] {
			hosts = append(hosts, topology.Host{Node: s.Steered.Order[position]})
		}
		hosts[len(hosts)-1].Slots++
	}
	return hosts
}
