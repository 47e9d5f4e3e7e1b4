package measure

import "time"

// progress is a sender's view of its connections. It comes from the kernel's
// acknowledgements, so a probe that is slow to be scheduled does not distort it.
type progress struct {
	delivered, sent int64
	// waiting is how long data was queued with only the network holding it back.
	waiting time.Duration
}

// mark is progress with the clock read on both sides, so that a preemption can only lower a rate.
type mark struct {
	progress
	before, after time.Time
}

// emulated is a connection that paces itself, and so knows its own progress.
type emulated interface {
	Progress() (delivered, sent int64, waiting time.Duration)
}

func (s streams) mark() mark {
	m := mark{before: time.Now()}
	for _, conn := range s {
		var one progress
		if paced, ok := conn.(emulated); ok {
			one.delivered, one.sent, one.waiting = paced.Progress()
		} else {
			one = kernelProgress(conn)
		}
		m.delivered += one.delivered
		m.sent += one.sent
		m.waiting += one.waiting
	}
	m.after = time.Now()
	return m
}
