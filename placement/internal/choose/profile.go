// Package choose picks the hosts for a job, and how many ranks each is to hold.
package choose

import (
	"github.com/huddle-sched/huddle/placement/internal/job"
)

// Profile estimates, for each number of ranks, the traffic in both directions
// between a close-knit group that large and the rest of the job.
type Profile []job.Volume

// NewProfile measures the groups that are runs of order, and begin at starts.
func NewProfile(j *job.Job, order, starts []int32) Profile {
	ranks := int32(j.Ranks)
	profile, position := make(Profile, ranks+1), make([]int32, ranks)
	for i, rank := range order {
		position[rank] = int32(i)
	}
	// An arc is cut from when its first end joins a group until its second does.
	for rank, at := range position {
		arcs := j.Sketch.Of(int32(rank))
		for i := range arcs {
			peerAt := position[arcs[i].Peer]
			if peerAt < at {
				continue
			}
			both := arcs[i].Both()
			minus := both.Times(-1)
			for _, start := range starts {
				first, second := at-start, peerAt-start
				if second < 0 {
					first, second = first+ranks, second+ranks
				} else if first < 0 {
					first, second = second, first+ranks
				}
				profile[first+1], profile[second+1] = profile[first+1].Plus(both), profile[second+1].Plus(minus)
			}
		}
	}
	var cut job.Volume
	for size := range profile {
		cut = cut.Plus(profile[size])
		mean := job.Volume{Messages: max(cut.Messages, 0), Bytes: max(cut.Bytes, 0)}.Times(1 / float64(len(starts)))
		profile[size] = mean.Plus(j.Uniform.Times(2 * float64(size) * float64(j.Ranks-size)))
	}
	profile[ranks] = job.Volume{}
	return profile
}
