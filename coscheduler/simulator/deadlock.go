package simulator

import (
	"fmt"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// shownWaits is how many ranks a Deadlock's text lists.
const shownWaits = 16

// Deadlock says that a job's trace can never end.
type Deadlock struct {
	Job string
	At  time.Duration
	// Waits has a sentence for each rank that has not ended.
	Waits []string
}

func (d *Deadlock) Error() string {
	text := fmt.Sprintf("%s is deadlocked after %v: %s", d.Job, d.At, strings.Join(d.Waits[:min(len(d.Waits), shownWaits)], "; "))
	if more := len(d.Waits) - shownWaits; more > 0 {
		text += fmt.Sprintf("; and %d more ranks wait", more)
	}
	return text
}

func (s *simulation) checkDeadlock(j *job) {
	if j.waiting < j.live || j.inFlight > 0 || j.live == 0 {
		return
	}
	deadlock := &Deadlock{Job: j.Name, At: s.clock.Now}
	for _, p := range j.ranks {
		if !p.ended {
			deadlock.Waits = append(deadlock.Waits, fmt.Sprintf("rank %d waits %s", p.rank, p.describeWait()))
		}
	}
	s.fail(deadlock)
}

func (p *process) describeWait() string {
	r, peer, tag := p.awaited, "any rank", "any tag"
	if r.peer != trace.Any {
		if peer = fmt.Sprint("rank ", r.peer); p.job.ranks[r.peer].ended {
			peer += ", which has ended"
		}
	}
	if r.tag != trace.Any {
		tag = fmt.Sprint("tag ", r.tag)
	}
	switch {
	case p.op.Kind.IsCollective() && r.peer == trace.Any:
		return fmt.Sprintf("in %v for the other ranks", p.op.Kind)
	case p.op.Kind.IsCollective():
		return fmt.Sprintf("in %v for %s", p.op.Kind, peer)
	case r.outgoing:
		return fmt.Sprintf("to send (%s) to %s", tag, peer)
	}
	return fmt.Sprintf("to receive (%s) from %s", tag, peer)
}
