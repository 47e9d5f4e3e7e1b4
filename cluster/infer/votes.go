package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// A flow at undecided times the top rate says nothing; voteRange to either side it is a full vote.
// A flow that shares an uplink gets half the rate at most.
const (
	undecided = 0.62
	voteRange = 0.15
	// regroupings bounds the alternation of merging groups and moving units.
	regroupings = 3
)

// vote says that two units are together (up to 1) or apart (down to -1).
type vote struct {
	a, b   int
	weight float64
}

func toVotes(bouts []bout) []vote {
	var top cluster.Mbps
	for _, b := range bouts {
		top = max(top, b.rate)
	}
	votes := make([]vote, len(bouts))
	for i, b := range bouts {
		votes[i] = vote{b.a, b.b, min(1, max(-1, (float64(b.rate/top)-undecided)/voteRange))}
	}
	return votes
}

// groupByVotes labels the units so that as much of the vote as it can find is respected.
func groupByVotes(units int, votes []vote) []int {
	group, votesOf := make([]int, units), make([][]vote, units)
	for unit := range group {
		group[unit] = unit
	}
	for _, v := range votes {
		votesOf[v.a] = append(votesOf[v.a], v)
		votesOf[v.b] = append(votesOf[v.b], vote{v.b, v.a, v.weight})
	}
	for attempt := 1; attempt <= regroupings; attempt++ {
		for merged := true; merged; {
			merged = mergeGroups(group, votes)
		}
		for unit := range group {
			group[unit] = bestGroup(unit, group, votesOf[unit], attempt*units+unit)
		}
	}
	return group
}

// mergeGroups joins pairs of groups whose net vote is for it, the surest first.
func mergeGroups(group []int, votes []vote) bool {
	net := map[[2]int]float64{}
	for _, v := range votes {
		if a, b := group[v.a], group[v.b]; a != b {
			net[[2]int{min(a, b), max(a, b)}] += v.weight
		}
	}
	maps.DeleteFunc(net, func(_ [2]int, weight float64) bool { return weight <= 0 })
	pairs := slices.SortedFunc(maps.Keys(net), func(x, y [2]int) int {
		return cmp.Or(cmp.Compare(net[y], net[x]), slices.Compare(x[:], y[:]))
	})
	into := map[int]int{}
	for _, pair := range pairs {
		_, firstUsed := into[pair[0]]
		_, secondUsed := into[pair[1]]
		if !firstUsed && !secondUsed {
			into[pair[0]], into[pair[1]] = pair[0], pair[0]
		}
	}
	for unit, label := range group {
		if merged, ok := into[label]; ok {
			group[unit] = merged
		}
	}
	return len(pairs) > 0
}

// bestGroup returns the group that votes most for the unit, or the fresh label if none does.
func bestGroup(unit int, group []int, votes []vote, fresh int) int {
	net := map[int]float64{}
	for _, v := range votes {
		net[group[v.b]] += v.weight
	}
	best := group[unit]
	for _, v := range votes {
		if net[group[v.b]] > net[best] {
			best = group[v.b]
		}
	}
	if net[best] <= 0 {
		return fresh
	}
	return best
}
