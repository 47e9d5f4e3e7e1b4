package batch

import (
	"math/bits"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
)

// runner is a job that has started. Slices are not played one by one: it runs all the time, at its share of full speed.
type runner struct {
	job  coscheduler.JobID
	pace float64
	end  time.Duration
}

func (r *replay) setPaces(rotation [][]coscheduler.JobID) {
	for turn, jobs := range rotation {
		for _, job := range jobs {
			r.turns[job] |= 1 << turn
		}
	}
	for i := range r.running {
		running, pace := &r.running[i], 1.0
		if rotation != nil {
			pace, r.turns[running.job] = r.config.pace(r.turns[running.job], len(rotation)), 0
		}
		if pace != running.pace {
			left := float64(running.end-r.now) * running.pace / pace
			running.pace, running.end = pace, endOfTime
			if left < float64(endOfTime-r.now) {
				running.end = r.now + time.Duration(left)
			}
		}
	}
}

// pace is the part of the time in which a job with these turns gets work done.
func (c Config) pace(turns uint64, rotation int) float64 {
	afterOwn := turns<<1 | turns>>(rotation-1)
	thaws := float64(bits.OnesCount64(turns &^ afterOwn))
	return (float64(bits.OnesCount64(turns)) - thaws*float64(c.SwitchCost)/float64(c.Slice)) / float64(rotation)
}
