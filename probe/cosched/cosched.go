// Package cosched runs coscheduling policies on unmodified processes, through what Linux shows from outside:
// which sockets have unread data, when data arrives, and the CPU time used. A boost raises a job's CPU weight.
//
// A weight belongs to a whole job, so all of a job's processes on the node count as one policy.Process.
package cosched

import (
	"maps"
	"slices"
	"sync"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

// Job is a job's part on this node.
type Job struct {
	Policy *policy.Policy
	CPUs   []int
	// Processes lists the ids of its processes.
	Processes func() []int
	// Weigh sets its CPU weight to a multiple of the usual one.
	Weigh func(factor int) error
}

// Driver drives the policies of a node's jobs. It does nothing at all unless two of them share a CPU.
// The zero value is ready, and its methods are safe for concurrent use.
type Driver struct {
	mu   sync.Mutex
	jobs map[string]*job
	// shared has the CPUs that several jobs are on. A goroutine runs while it has any.
	shared  map[int]*cpu
	running bool
}

// cpu is a CPU that jobs share. They all have the same policy.
type cpu struct {
	policy.CPU
	jobs    []*job
	boosted *job
}

// Add starts driving a job's policy, if it is one that runs from outside.
func (d *Driver) Add(launch string, added Job) {
	if !added.Policy.RunsFromOutside() {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.jobs == nil {
		d.jobs = map[string]*job{}
	}
	d.jobs[launch] = &job{Job: added}
	d.regroup()
}

// Remove stops that, and returns the first thing that kept the policy from running, if any did.
func (d *Driver) Remove(launch string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	j := d.jobs[launch]
	if j == nil {
		return nil
	}
	trouble := j.trouble
	delete(d.jobs, launch)
	j.rest()
	d.regroup()
	return trouble
}

func (d *Driver) regroup() {
	jobsOn := map[int][]*job{}
	for _, launch := range slices.Sorted(maps.Keys(d.jobs)) {
		j := d.jobs[launch]
		j.cpus = nil
		for _, number := range j.CPUs {
			jobsOn[number] = append(jobsOn[number], j)
		}
	}
	d.shared = map[int]*cpu{}
	for number, jobs := range jobsOn {
		if len(jobs) < 2 {
			continue
		}
		c := &cpu{jobs: jobs}
		for _, j := range jobs {
			c.Processes, j.cpus = append(c.Processes, &j.process), append(j.cpus, c)
		}
		d.shared[number] = c
	}
	for _, j := range d.jobs {
		if len(j.cpus) == 0 {
			j.rest()
		}
	}
	if len(d.shared) > 0 && !d.running {
		d.running = true
		go d.run()
	}
}
