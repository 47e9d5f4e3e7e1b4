package cosched

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

const (
	// A much higher weight starves the probe itself, and jobs that are starting.
	usualWeight, boostedWeight = 1, 10
	// Looking for new processes and sockets takes at most one part in scanThrift of the time.
	scanPeriod, scanThrift = 100 * time.Millisecond, 200
	// usageMemory is about how long the CPU time that a job has used counts against it.
	usageMemory = 50 * time.Millisecond
)

type job struct {
	Job
	process policy.Process
	// cpus are those that it shares.
	cpus    []*cpu
	boosted bool
	trouble error
	view
}

// view is what is known of a job while it shares a CPU.
type view struct {
	// unread and arrivals exist if the policy has a use for them.
	unread, arrivals *watch
	// sockets has the kernel's names of those that are watched.
	sockets  map[string]bool
	pids     []int
	nextScan time.Time

	used       time.Duration
	observedAt time.Time
}

// observe brings the job's Process up to date.
func (j *job) observe() {
	now := time.Now()
	if now.After(j.nextScan) {
		j.note("watch the job's sockets", j.scan())
		j.setWeight() // An earlier probe may have left a boost.
		j.nextScan = now.Add(max(scanPeriod, scanThrift*time.Since(now)))
	}
	j.process.Unread = j.unread != nil && j.unread.hasData()

	var used time.Duration
	for _, pid := range j.pids {
		used += cpuTime(pid)
	}
	if elapsed := now.Sub(j.observedAt); !j.observedAt.IsZero() {
		fair := float64(len(j.CPUs) - len(j.cpus))
		for _, c := range j.cpus {
			fair += 1 / float64(len(c.jobs))
		}
		// The sum jumps when a process comes or goes.
		busyCPUs := min(max(float64(used-j.used)/float64(elapsed), 0), float64(len(j.CPUs)))
		j.process.Usage += (busyCPUs/fair - j.process.Usage) * min(float64(elapsed)/float64(usageMemory), 1)
	}
	j.used, j.observedAt = used, now
}

// scan finds the job's processes, and watches their new sockets.
func (j *job) scan() (err error) {
	if j.unread == nil && j.Policy.NeedsTicks() {
		j.unread, err = newWatch(whileUnread)
	}
	if err == nil && j.arrivals == nil && j.Policy.NeedsArrivals() {
		j.arrivals, err = newWatch(onArrival)
	}
	known := j.sockets
	j.pids, j.sockets = j.Processes(), map[string]bool{}
	for _, pid := range j.pids {
		for name, number := range socketsOf(pid) {
			if !known[name] && !j.sockets[name] {
				err = cmp.Or(err, watchSocket(pid, number, j.unread, j.arrivals))
			}
			j.sockets[name] = true
		}
	}
	return err
}

func (j *job) boost(wanted bool) {
	if wanted != j.boosted {
		j.boosted = wanted
		j.setWeight()
	}
}

func (j *job) setWeight() {
	factor := usualWeight
	if j.boosted {
		factor = boostedWeight
	}
	// The cgroup of a job that has just ended is missing, or going.
	if err := j.Weigh(factor); !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ENODEV) {
		j.note("set the job's CPU weight", err)
	}
}

// rest leaves the job to the kernel.
func (j *job) rest() {
	j.boost(false)
	j.unread.close()
	j.arrivals.close()
	j.view = view{}
}

func (j *job) note(attempt string, err error) {
	if err != nil && j.trouble == nil {
		j.trouble = fmt.Errorf("the probe cannot %s: %w", attempt, err)
	}
}
