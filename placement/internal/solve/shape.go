package solve

import "github.com/huddle-sched/huddle/placement/internal/topology"

// Shape is the rules on how ranks may share nodes.
type Shape struct {
	Ranks int
	// PerNode, if set, is the ranks on each node used; one node takes the remainder.
	PerNode int
	// Contiguous keeps each node's ranks consecutive.
	Contiguous bool
}

// Usable returns how many ranks the job may put on a node with room for some.
func (s Shape) Usable(room int) int {
	switch {
	case s.PerNode == 0:
		return min(room, s.Ranks)
	case room >= s.PerNode:
		return s.PerNode
	case room >= s.Ranks%s.PerNode:
		return s.Ranks % s.PerNode
	}
	return 0
}

// Room counts the ranks that the hosts can take.
func (s Shape) Room(hosts []topology.Host) int {
	if s.PerNode == 0 {
		return topology.Slots(hosts)
	}
	var full, remainder int
	for _, host := range hosts {
		if int(host.Slots) == s.PerNode {
			full += s.PerNode
		} else {
			remainder = max(remainder, int(host.Slots))
		}
	}
	return full + remainder
}

// Fits reports whether the hosts can take the job.
func (s Shape) Fits(hosts []topology.Host) bool { return s.Room(hosts) >= s.Ranks }

// Fill returns each rank's index of slots when they are filled in order, or nil if they are too few.
func (s Shape) Fill(slots []int32) []int32 {
	filled := make([]int32, 0, s.Ranks)
	for index, room := range slots {
		left := s.Ranks - len(filled)
		take := min(int(room), left)
		if left == 0 {
			break
		}
		if s.PerNode > 0 && take < s.PerNode && left%s.PerNode == 0 {
			continue // the remainder has its node already
		}
		for range take {
			filled = append(filled, int32(index))
		}
	}
	if len(filled) < s.Ranks {
		return nil
	}
	return filled
}
