package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
	"github.com/huddle-sched/huddle/placement"
)

// leastSpin keeps an ideal network from making every wait a storm of events.
const leastSpin = 10 * time.Microsecond

// admission is the server's queue, and the turns that it deals. A job's ID is its place in jobs.
type admission struct {
	scheduler  *coscheduler.Scheduler
	jobs       []*job
	unfinished int
	// ended are the jobs that the queue has yet to hear of.
	ended     []*job
	scheduled events.Timer

	turns     [][]coscheduler.JobID
	turn      int
	turnTimer events.Timer
}

// job is a Job as it runs.
type job struct {
	Job
	Outcome
	id    coscheduler.JobID
	ranks []*process
	// roundTrip is the longest from its first rank.
	roundTrip time.Duration

	// The job is deadlocked when all its live ranks are waiting and nothing is in flight.
	live, waiting, inFlight int

	// credits is what each of the channels starts with, if credits limit the job's messages.
	credits  int64
	channels map[[2]int]*channel
	// meetings are by group, where collectives follow a formula.
	meetings map[int32]*meeting
}

// Level is the most jobs that a queue puts on one CPU.
func Level(queue coscheduler.Config) int {
	if queue.Queue == coscheduler.FCFS || queue.Queue == coscheduler.EASY {
		return 1
	}
	return queue.Slots
}

func (s *simulation) submit(ctx context.Context, jobs []Job) {
	nodes := make([]coscheduler.Node, len(s.Network.Nodes()))
	idle := make([]placement.Resources, len(nodes))
	for i, node := range s.Network.Nodes() {
		idle[i].CPUs = node.CPUs
		nodes[i] = coscheduler.Node{Name: node.Name, Capacity: idle[i]}
	}
	placer := newPlacer(ctx, s)
	s.scheduler = coscheduler.New(s.Queue, placer)
	s.scheduler.SetNodes(nodes)
	for i, given := range jobs {
		j := &job{Job: given, id: coscheduler.JobID(i)}
		queued := coscheduler.Job{ID: j.id, Ranks: len(j.Trace.Ranks), Limit: j.Estimate}
		if s.Mapping != nil {
			queued.Constraints = fmt.Sprint(queued.Ranks)
		}
		if cpus := s.CPUs(); queued.Ranks > cpus {
			s.fail(fmt.Errorf("%s has %d ranks, and the platform has CPUs for %d", j.Name, queued.Ranks, cpus))
		} else if !placer.Fits(&queued, idle) {
			s.fail(fmt.Errorf("the mapping puts more ranks of %s on a node than it has CPUs", j.Name))
		}
		s.jobs = append(s.jobs, j)
		s.scheduler.Submit(queued)
	}
	s.unfinished, s.scheduled.Handler, s.turnTimer.Handler = len(jobs), events.Func(s.schedule), events.Func(s.nextTurn)
	s.clock.After(0, &s.scheduled)
}

// schedule is an event of its own, so that it follows all the ends of one instant.
func (s *simulation) schedule() {
	for _, j := range s.ended {
		s.scheduler.Finish(s.clock.Now, j.id)
		for _, p := range j.ranks {
			p.cpu.remove(p)
		}
		j.ranks = nil
	}
	s.unfinished, s.ended = s.unfinished-len(s.ended), nil
	for again := true; again; {
		pass := s.scheduler.Schedule(s.clock.Now)
		for _, start := range pass.Starts {
			s.start(s.jobs[start.ID], start.Allocation)
		}
		again = pass.Again
	}
	if s.Policy.TakesTurns {
		s.turns = s.scheduler.Turns()
		s.applyTurn()
	}
}

func (s *simulation) start(j *job, allocation coscheduler.Allocation) {
	j.Start, j.live = s.clock.Now, len(allocation.ShareOf)
	taken := make([]int, len(allocation.Shares))
	for rank, share := range allocation.ShareOf {
		node, _ := s.Network.Node(allocation.Shares[share].Node)
		j.ranks = append(j.ranks, &process{job: j, rank: int32(rank), cpu: s.cpu(node, allocation.Shares[share].CPUs[taken[share]])})
		j.roundTrip = max(j.roundTrip, 2*s.latency(j.ranks[0].cpu.node, node))
		taken[share]++
	}
	s.fail(cmp.Or(s.allotCredits(j, len(allocation.Shares)), s.checkSwitches(j)))
	for _, p := range j.ranks {
		p.Spin = max(j.roundTrip+2*s.ContextSwitch, leastSpin)
		p.program = j.Trace.Program(int(p.rank))
		p.cpu.add(p)
	}
}

func (s *simulation) end(p *process) {
	p.ended = true
	p.cpu.block(p)
	if p.job.live--; p.job.live > 0 {
		s.checkDeadlock(p.job)
		return
	}
	p.job.End, s.ended = s.clock.Now, append(s.ended, p.job)
	s.clock.After(0, &s.scheduled)
}

func (s *simulation) nextTurn() {
	s.turn++
	s.applyTurn()
}

// applyTurn lets a change of the turns take effect at once, but keeps the time of the next switch.
func (s *simulation) applyTurn() {
	if len(s.turns) == 0 {
		s.clock.Stop(&s.turnTimer)
	} else if s.turn %= len(s.turns); !s.turnTimer.IsSet() {
		s.clock.After(s.Queue.Slice, &s.turnTimer)
	}
	for _, c := range s.used {
		for _, p := range c.residents {
			p.InTurn = p.job == nil || len(s.turns) == 0 || slices.Contains(s.turns[s.turn], p.job.id)
		}
		c.tick()
	}
}
