package coscheduler

import (
	"math"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/internal/ordered"
	"github.com/huddle-sched/huddle/placement"
)

// JobID names a job.
type JobID int64

// Job is what the scheduler knows of a job.
type Job struct {
	ID JobID
	// Priority counts as that many PriorityStep of waiting, so a job that has waited long enough passes any other.
	Priority  int
	Submitted time.Duration
	Ranks     int
	// PerRank has one CPU if it names none. With no Memory, a rank gets its CPUs' share of the node's, divided
	// by the number of slots unless the job is never time-shared.
	PerRank placement.Resources
	// Limit counts the job's own turns. Zero is none.
	Limit time.Duration
	// Exclusive jobs share their CPUs with no one, and nor do jobs with GPUs.
	Exclusive bool
	// Policy is the same for all jobs that share a CPU.
	Policy string
	// Constraints stands for all else that decides where the job fits. Among jobs with equal PerRank, Exclusive,
	// Policy and Constraints, one fits wherever another with as many ranks, or more, does.
	Constraints string
	// Request is for the placer.
	Request any
}

// Placer chooses nodes. free is by index in the latest SetNodes, and must be neither changed nor kept.
type Placer interface {
	// Fits reports whether Place would succeed. It is asked often, also about resources that are not free yet.
	Fits(job *Job, free []placement.Resources) bool
	// Place returns the node of each rank, and the job starts there. After nil it stays queued, and blocks no one.
	Place(job *Job, free []placement.Resources) []int
}

// Share is what a job holds on one node.
type Share struct {
	Node string
	// CPUs and GPUs are numbered from 0.
	CPUs, GPUs []int
	Memory     cluster.Bytes
}

// Allocation is all that a job holds. Only its slot ever changes.
type Allocation struct {
	Slot int
	// Shares are in the order of their first ranks. ShareOf is each rank's.
	Shares  []Share
	ShareOf []int
}

// forever is the length of a job that has no limit.
const forever time.Duration = math.MaxInt64

// entry is a job that is queued or holds resources.
type entry struct {
	// runsOut is when a running job reaches its limit, by its cohort's clock. endsAt is when that is expected to be.
	cohort          *cohort
	runsOut, endsAt time.Duration
	// due is the job's place in Scheduler.due.
	due  int
	slot int
	// rivalSlots has a bit for the slot of each of its rivals, and missed for each slot in whose turn the job is stopped.
	rivalSlots, missed uint64
	// noted is the job's place, from 1, in each of Scheduler.pending.
	noted [chores]int
	// rivals are the jobs with which it shares a CPU.
	rivals   []*entry
	holdings []*holding
	// sharing says with whom the job may share a CPU.
	sharing sharing
	// A job is ending once it has left a node, and stranded once it is left only on nodes that are unavailable.
	ending, stranded bool

	Job
	length time.Duration
	place  ordered.Key
	// size is nil unless the job is queued.
	size *size
}

// sharing is what jobs must have in common to share a CPU. Those that are alone share with no one.
type sharing struct {
	alone  bool
	policy string
}

func (s sharing) excludes(other sharing) bool { return s.alone || s != other }

func (e *entry) cpus() int { return e.Ranks * e.PerRank.CPUs }
