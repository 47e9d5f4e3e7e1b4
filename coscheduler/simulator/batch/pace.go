package batch

import (
	"container/heap"
	"math/bits"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
)

// runner is a job that has started. Slices are not played one by one: it runs all the time, at its share of full speed.
type runner struct {
	job  coscheduler.JobID
	pace float64
	end  time.Duration
	// at is its place in ends.
	at int
}

// ends is a heap of the running jobs.
type ends []*runner

func (e ends) Len() int           { return len(e) }
func (e ends) Less(i, j int) bool { return e[i].end < e[j].end }

func (e ends) Swap(i, j int) {
	e[i], e[j] = e[j], e[i]
	e[i].at, e[j].at = i, j
}

func (e *ends) Push(x any) {
	x.(*runner).at = len(*e)
	*e = append(*e, x.(*runner))
}

func (e *ends) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// setPace moves a job's end, so that it does the rest of its work at a new pace.
func (r *replay) setPace(running *runner, pace float64) {
	if pace == running.pace {
		return
	}
	left := float64(running.end-r.now) * running.pace / pace
	running.pace, running.end = pace, endOfTime
	if left < float64(endOfTime-r.now) {
		running.end = r.now + time.Duration(left)
	}
	heap.Fix(&r.ends, running.at)
}

// pace is the part of the time in which a job with these turns gets work done.
func (c Config) pace(rota coscheduler.Rota) float64 {
	turns, rotation := rota.Turns, rota.Rotation
	afterOwn := turns<<1 | turns>>(rotation-1)
	thaws := float64(bits.OnesCount64(turns &^ afterOwn))
	return (float64(bits.OnesCount64(turns)) - thaws*float64(c.SwitchCost)/float64(c.Slice)) / float64(rotation)
}
