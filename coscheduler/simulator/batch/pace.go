package batch

import (
	"math/bits"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/internal/ordered"
)

// runner is a job that has started. Slices are not played one by one: it runs all the time, at its share of full speed.
type runner struct {
	job  coscheduler.JobID
	pace float64
	end  time.Duration
}

func (r *runner) place() ordered.Key { return ordered.Key{Since: r.end, Serial: uint64(r.job)} }

// setPace moves a job's end, so that it does the rest of its work at a new pace.
func (r *replay) setPace(running *runner, pace float64) {
	if pace == running.pace {
		return
	}
	r.ends.Delete(running.place())
	left := float64(running.end-r.now) * running.pace / pace
	running.pace, running.end = pace, endOfTime
	if left < float64(endOfTime-r.now) {
		running.end = r.now + time.Duration(left)
	}
	r.ends.Insert(running.place(), 0, running)
}

// pace is the part of the time in which a job with these turns gets work done.
func (c Config) pace(rota coscheduler.Rota) float64 {
	turns, rotation := rota.Turns, rota.Rotation
	afterOwn := turns<<1 | turns>>(rotation-1)
	thaws := float64(bits.OnesCount64(turns &^ afterOwn))
	return (float64(bits.OnesCount64(turns)) - thaws*float64(c.SwitchCost)/float64(c.Slice)) / float64(rotation)
}
