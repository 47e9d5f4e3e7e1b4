package cosched

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

const (
	tickPeriod = 2 * time.Millisecond
	// arrivalPause bounds how often a stream of messages wakes the probe.
	arrivalPause = 500 * time.Microsecond
)

func (d *Driver) run() {
	for d.tick() {
		for next := time.Now().Add(tickPeriod); time.Now().Before(next); {
			awaitAny(d.arrivalWatches(), time.Until(next))
			if d.serveArrivals() {
				awaitAny(nil, min(arrivalPause, time.Until(next)))
			}
		}
	}
}

// tick ends the boosts, and asks each CPU's policy for the next. It reports whether any CPU is still shared.
func (d *Driver) tick() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range d.jobs {
		if len(j.cpus) > 0 {
			j.observe()
		}
	}
	for _, c := range d.shared {
		c.boosted = nil
		c.jobs[0].Policy.Tick(&c.CPU, func(process *policy.Process, action policy.Action) {
			if action.Has(policy.Boost) {
				c.boosted = c.jobs[slices.Index(c.Processes, process)]
			}
		})
	}
	d.weigh()
	d.running = len(d.shared) > 0
	return d.running
}

func (d *Driver) arrivalWatches() (watches []*watch) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range d.jobs {
		if j.arrivals != nil {
			watches = append(watches, j.arrivals)
		}
	}
	return watches
}

// serveArrivals tells the policies of the jobs that data has reached, and reports whether there were any.
func (d *Driver) serveArrivals() (arrived bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range d.jobs {
		if j.arrivals == nil || !j.arrivals.hasData() {
			continue
		}
		arrived = true
		// Who runs cannot be seen in time, but a boosted job most likely does.
		j.process.Running = j.boosted
		if j.Policy.MessageArrives(&j.process).Has(policy.Boost) {
			for _, c := range j.cpus {
				c.boosted = j
			}
		}
	}
	d.weigh()
	return arrived
}

func (d *Driver) weigh() {
	for _, j := range d.jobs {
		j.boost(slices.ContainsFunc(j.cpus, func(c *cpu) bool { return c.boosted == j }))
	}
}
