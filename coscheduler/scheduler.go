// Package coscheduler decides which jobs start, on which CPUs, and in which turns they run.
//
// It is a queue in front of an Ousterhout matrix, written as a state machine: events go in, decisions come out,
// and the time is an argument. docs/queue.md has the rules.
package coscheduler

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/placement"
)

// Scheduler is the queue and the matrix. It is for one goroutine at a time.
type Scheduler struct {
	config Config
	placer Placer
	now    time.Duration
	serial uint64

	jobs  map[JobID]*entry
	queue queue
	// cohorts have the running jobs, and due the first of those to end, as many as have been asked for.
	cohorts     []*cohort
	runningJobs int
	due         []*entry
	stranded    []*entry
	// pending lists the jobs for each chore.
	pending [chores][]*entry
	taken   []*entry
	// nodes are those of the latest SetNodes. byName also has others, on which jobs still hold something.
	nodes  []*node
	byName map[string]*node

	head    *entry
	promise promise
	// refused jobs are out of the queue until the placer is asked about them again.
	refused []*entry
	pass    Pass
	work    int

	// lanes are all that have been asked about.
	lanes []lane
	views []*view
	// Refusals are remembered until freed moves on, or for the idle cluster, until reshaped does.
	freed, reshaped int

	// sharers counts the jobs of each slot that share a CPU, and toContest has a bit for each slot with any.
	sharers   [maxTurns]int
	toContest uint64
	// contested has a bit for each slot that had a turn when they were last dealt.
	contested uint64

	offered []placement.Resources
}

// New returns a scheduler with no nodes and no jobs. config must pass Check.
func New(config Config, placer Placer) *Scheduler {
	if config.Queue == FCFS || config.Queue == EASY {
		config.Slots = 1
	}
	return &Scheduler{
		config: config, placer: placer, queue: queue{kinds: map[kindKey]*kind{}}, contested: 1,
		jobs: map[JobID]*entry{}, byName: map[string]*node{},
	}
}

// Submit queues a job, unless its ID is known.
func (s *Scheduler) Submit(job Job) {
	if s.jobs[job.ID] == nil {
		s.queue.add(s.enter(job))
	}
}

// Resume takes back a job that started before a restart, and has used ran of its limit.
// Its slot is only a hint, and its nodes need not be known.
func (s *Scheduler) Resume(now time.Duration, job Job, allocation Allocation, ran time.Duration) {
	if s.Finish(now, job.ID); len(allocation.Shares) == 0 {
		return
	}
	e := s.enter(job)
	e.slot = min(max(allocation.Slot, 0), s.config.Slots-1)
	for _, share := range allocation.Shares {
		s.hold(e, s.nodeNamed(share.Node), share)
	}
	s.run(e, ran)
	if e.rivalSlots&(1<<e.slot) != 0 {
		s.move(e, lowestSlot(e.rivalSlots))
	}
}

// Finish forgets a job, queued or running, and frees all that it holds.
func (s *Scheduler) Finish(now time.Duration, id JobID) {
	s.advance(now)
	e := s.jobs[id]
	if e == nil {
		return
	}
	delete(s.jobs, id)
	s.queue.remove(e)
	if e == s.head {
		s.setHead(nil)
	}
	if len(e.holdings) > 0 {
		s.release(e, func(*holding) bool { return true })
	}
}

// Vacate notes that a job is ending, and frees what it holds on the named node, if anything.
// Once the rest is all on unavailable nodes, the job has no slot and no turn, and nothing is planned on its end.
func (s *Scheduler) Vacate(now time.Duration, id JobID, node string) {
	s.advance(now)
	if e := s.jobs[id]; e != nil && len(e.holdings) > 0 {
		e.ending = true
		s.release(e, func(h *holding) bool { return h.node.Name == node })
	}
}

// Reconsider forgets where jobs did not fit. Call it when the placer's answers may have changed though the nodes have not.
func (s *Scheduler) Reconsider() {
	s.reshaped++
	s.freed++
	s.changed()
}

func (s *Scheduler) enter(job Job) *entry {
	job = job.filledIn()
	s.serial++
	e := &entry{Job: job, length: job.Limit, sharing: job.sharing(), place: placeInLine(&job, s.serial), due: unlisted}
	if job.Limit <= 0 {
		e.length = forever
	}
	s.jobs[job.ID] = e
	return e
}

func (j Job) filledIn() Job {
	j.Ranks, j.PerRank.CPUs = max(j.Ranks, 1), max(j.PerRank.CPUs, 1)
	return j
}

func (j *Job) sharing() sharing {
	if j.Exclusive || j.PerRank.GPUs > 0 {
		return sharing{alone: true}
	}
	return sharing{policy: j.Policy}
}

// run enters a job that has its holdings in the matrix, and has used some of its limit.
func (s *Scheduler) run(e *entry, ran time.Duration) {
	s.serial++
	e.place.Serial = s.serial // from here on, the order of starts
	if e.length == forever {
		ran = 0
	}
	s.joinCohort(e, 0, e.length-ran)
	s.retime(e)
	s.meetRivals(e)
	s.reblock(e)
	s.changed()
}

// release frees some of a job's holdings.
func (s *Scheduler) release(e *entry, leaves func(*holding) bool) {
	s.leaveRivals(e)
	e.holdings = slices.DeleteFunc(e.holdings, func(h *holding) bool {
		if !leaves(h) {
			return false
		}
		s.drop(h)
		return true
	})
	reachable := slices.ContainsFunc(e.holdings, func(h *holding) bool { return !h.node.Unavailable })
	switch {
	case e.stranded:
		s.reshaped++
	case reachable:
		s.meetRivals(e)
	default:
		e.stranded, e.sharing, s.stranded = true, sharing{alone: true}, append(s.stranded, e)
		s.leaveCohort(e)
		s.reblock(e)
	}
	if e.stranded {
		if s.excuse(e); len(e.holdings) == 0 {
			s.stranded = without(s.stranded, e)
		}
	}
	s.freed++
	s.changed()
}

// changed drops what was worked out from the matrix.
func (s *Scheduler) changed() {
	s.promise.current = false
	for _, v := range s.views {
		v.current = false
	}
}
