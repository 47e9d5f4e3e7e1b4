// Package simulator replays traced applications that share processors and a network.
//
// The server's own queue admits them, and a policy of package policy has them take turns.
// Equal inputs give equal results. docs/simulator.md describes the model.
package simulator

import (
	"context"
	"errors"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/contention"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// reportEvery is the number of events between two looks at the context.
const reportEvery = 1 << 12

// ErrUnworkable marks settings under which no job can run.
var ErrUnworkable = errors.New("no job can run")

// Job is an application. All are submitted at time zero, in the order given.
type Job struct {
	Name  string
	Trace *trace.Trace
	// Estimate is what the queue takes for the job's time limit, but does not enforce. Zero is none.
	Estimate time.Duration
}

// Config says how to run the jobs.
type Config struct {
	Platform
	Queue  coscheduler.Config
	Policy *policy.Policy
	// Place has Huddle's planner place each job by its traffic. Otherwise ranks fill the nodes in listed order.
	Place bool
	// Load is the part of each CPU that its sequential process would use if alone, from 0 to 1.
	Load float64
	Seed uint64

	// Observe, if set, is told what each CPU does. Progress, if set, is told now and then what part of the work is done.
	Observe  func(Span)
	Progress func(float64)
}

// Activity is what a CPU's time goes into.
type Activity uint8

// Whatever is none of these is idle time.
const (
	Computing Activity = iota
	Spinning
	Switching
	Background
	activities
)

func (a Activity) String() string {
	return [...]string{"computing", "spinning", "switching", "background"}[a]
}

// Span is a stretch of one CPU's time. Job and Rank mean nothing in the Background.
type Span struct {
	Node, CPU, Job, Rank int
	Activity             Activity
	Start, End           time.Duration
}

// Result is what became of the jobs.
type Result struct {
	Makespan time.Duration
	// Jobs are in the order given.
	Jobs []Outcome
	// Shares is the part of all CPUs' time that went into each Activity.
	Shares [activities]float64
}

// Outcome is when a job started and ended.
type Outcome struct{ Start, End time.Duration }

// simulation is a run in progress.
type simulation struct {
	Config
	clock   events.Clock
	wires   *contention.Wires
	network contention.Model
	// cpus is by node and number, and used is the same in a fixed order.
	cpus map[[2]int]*cpu
	used []*cpu
	admission

	// messages numbers the sends, and received counts those that have both arrived and been matched.
	messages, received uint64
	// operations counts those of the traces that are done.
	operations int64
	err        error
}

// Run simulates the jobs until all have ended. It returns a *Deadlock if some never can.
func Run(ctx context.Context, jobs []Job, config Config) (Result, error) {
	if err := config.Queue.Check(); err != nil {
		return Result{}, err
	}
	s := &simulation{Config: config, wires: contention.NewWires(config.Network, config.Bandwidth), cpus: map[[2]int]*cpu{}}
	if s.network = contention.NewFair(&s.clock, s.wires); s.Buses != nil {
		s.network = contention.NewBuses(&s.clock, s.wires, *s.Buses, func(node int) contention.Ports {
			return contention.Ports{In: s.machine(node).InLinks, Out: s.machine(node).OutLinks}
		})
	}
	var operations int64
	for _, job := range jobs {
		operations += job.Trace.Operations()
	}
	s.submit(ctx, jobs)
	for event := 1; s.unfinished > 0 && s.err == nil; event++ {
		switch {
		case !s.clock.Step():
			s.fail(errors.New("the queue starts none of the jobs that are left"))
		case s.clock.Now >= events.Horizon:
			s.fail(errors.New("the jobs would take more than 70 years"))
		case event%reportEvery == 0:
			if s.fail(ctx.Err()); s.Progress != nil {
				s.Progress(float64(s.operations) / float64(max(operations, 1)))
			}
		}
	}
	if s.err != nil {
		return Result{}, s.err
	}
	return s.result(), nil
}

// fail ends the run with the first error that is not nil.
func (s *simulation) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *simulation) latency(from, to int) time.Duration {
	if s.Latency != nil {
		return *s.Latency
	}
	return s.wires.Latency(from, to)
}

func (s *simulation) result() Result {
	result := Result{Makespan: s.clock.Now}
	for _, job := range s.jobs {
		result.Jobs = append(result.Jobs, job.Outcome)
	}
	var spent [activities]float64
	// A CPU is simulated only from its first job on. Until then its sequential process has it to itself.
	whole := float64(s.CPUs()) * float64(max(result.Makespan, 1))
	unsimulated := whole
	for _, c := range s.used {
		c.settle()
		unsimulated -= float64(result.Makespan - c.firstUsed)
		for activity, length := range c.spent {
			spent[activity] += float64(length)
		}
	}
	spent[Background] += float64(unsimulated * s.Load)
	for activity := range spent {
		result.Shares[activity] = spent[activity] / whole
	}
	return result
}
