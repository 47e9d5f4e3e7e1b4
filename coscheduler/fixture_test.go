package coscheduler_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/placement"
)

const gibibyte cluster.Bytes = 1 << 30

type (
	Job       = coscheduler.Job
	JobID     = coscheduler.JobID
	Resources = placement.Resources
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// site is a scheduler, its nodes and a record of what it started. As the placer it fills nodes in order,
// and takes a job's Constraints for the last digits of the nodes that it may use.
type site struct {
	*coscheduler.Scheduler
	t       failer
	nodes   []coscheduler.Node
	now     time.Duration
	jobs    map[JobID]Job
	started map[JobID]coscheduler.Allocation
	// Place refuses the job unplaceable. calls counts the calls of Fits.
	unplaceable JobID
	calls       int
}

func newSite(t failer, queue coscheduler.Queue, nodes int, each Resources) *site {
	config := coscheduler.DefaultConfig()
	config.Queue = queue
	s := emptySite(t, config)
	for i := range nodes {
		s.nodes = append(s.nodes, coscheduler.Node{Name: fmt.Sprint("n", i), Capacity: each})
	}
	s.SetNodes(s.nodes)
	return s
}

func emptySite(t failer, config coscheduler.Config) *site {
	s := &site{t: t, jobs: map[JobID]Job{}, started: map[JobID]coscheduler.Allocation{}}
	s.Scheduler = coscheduler.New(config, s)
	return s
}

func (s *site) fill(job *Job, free []Resources) (nodeOf []int) {
	for i, left := range free {
		if name := s.nodes[i].Name; job.Constraints != "" && !slices.Contains([]byte(job.Constraints), name[len(name)-1]) {
			continue
		}
		for each := job.PerRank; left.CPUs >= each.CPUs && left.Memory >= each.Memory && left.GPUs >= each.GPUs; {
			left = Resources{CPUs: left.CPUs - each.CPUs, Memory: left.Memory - each.Memory, GPUs: left.GPUs - each.GPUs}
			if nodeOf = append(nodeOf, i); len(nodeOf) == job.Ranks {
				return nodeOf
			}
		}
	}
	return nil
}

func (s *site) Fits(job *Job, free []Resources) bool {
	s.calls++
	return s.fill(job, free) != nil
}

func (s *site) Place(job *Job, free []Resources) []int {
	if !s.Fits(job, free) {
		s.t.Fatalf("Place was asked about job %d, which does not fit in %v", job.ID, free)
	}
	if job.ID == s.unplaceable {
		return nil
	}
	return s.fill(job, free)
}

func (s *site) submit(jobs ...Job) {
	for _, job := range jobs {
		job.Submitted = s.now
		s.jobs[job.ID] = job
		s.Submit(job)
	}
}

func (s *site) finish(ids ...JobID) {
	for _, id := range ids {
		delete(s.jobs, id)
		delete(s.started, id)
		s.Finish(s.now, id)
	}
}

func (s *site) schedule() (ids []JobID) {
	for again := true; again; {
		pass := s.Schedule(s.now)
		for _, start := range pass.Starts {
			if _, twice := s.started[start.ID]; twice {
				s.t.Fatalf("job %d started twice", start.ID)
			}
			ids, s.started[start.ID] = append(ids, start.ID), start.Allocation
		}
		again = pass.Again
	}
	return ids
}

// starts schedules, and requires that exactly these jobs start, in this order.
func (s *site) starts(want ...JobID) {
	s.t.Helper()
	if got := s.schedule(); !slices.Equal(got, want) {
		s.t.Fatalf("at %v jobs %v started, want %v", s.now, got, want)
	}
}

func (s *site) wantTurns(want ...[]JobID) {
	s.t.Helper()
	if got := s.Turns(); !slices.EqualFunc(got, want, slices.Equal) {
		s.t.Fatalf("the turns are %v, want %v", got, want)
	}
}

func (s *site) wantReason(id JobID, want coscheduler.Reason) {
	s.t.Helper()
	if got := s.Waits().Why(s.jobs[id]); got != want {
		s.t.Fatalf("job %d waits for reason %d, want %d", id, got, want)
	}
}

var everyQueue = []coscheduler.Queue{coscheduler.FCFS, coscheduler.EASY, coscheduler.Gang, coscheduler.Default}
