package simulator

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

const (
	// tickPeriod is how often a policy's tick comes, and so how long a boost lasts at most.
	tickPeriod = time.Millisecond
	// usageHalfLife is how soon a process's use of its CPU stops being recent.
	usageHalfLife = 50 * time.Millisecond
)

// cpu is one processor. Its own scheduler is fair in the way of Linux's: the process that has had the least
// time runs next, for a quantum, and one that wakes takes the CPU at once if it has had less than the one running.
type cpu struct {
	policy.CPU
	sim          *simulation
	node, number int
	machine      *Machine
	residents    []*process
	runnable     int

	// current is charged for the time from since. last is the process that the CPU is warm for.
	current, last, boosted *process
	since                  time.Duration
	switchLeft             time.Duration
	quantumEnd, boostEnd   time.Duration
	// floor rises with the least service of any runnable process. It limits what a sleeper can save up.
	floor  time.Duration
	jitter *rand.Rand

	timer, ticker events.Timer
	actOn         func(*policy.Process, policy.Action)

	firstUsed, nextHalving time.Duration
	spent                  [activities]time.Duration
}

// cpu returns a processor, which comes into being when it is first asked for.
func (s *simulation) cpu(node, number int) *cpu {
	c := s.cpus[[2]int{node, number}]
	if c != nil {
		return c
	}
	stream := uint64(node)<<32 | uint64(number)
	c = &cpu{sim: s, node: node, number: number, machine: s.machine(node), firstUsed: s.clock.Now, jitter: rand.New(rand.NewPCG(s.Seed, stream))}
	c.timer.Handler, c.ticker.Handler = c, events.Func(c.tick)
	c.actOn = func(p *policy.Process, action policy.Action) { c.act(c.residents[p.ID], action) }
	s.cpus[[2]int{node, number}], s.used = c, append(s.used, c)
	if s.Load > 0 {
		c.add(&process{cpu: c, sequential: newSequential(rand.New(rand.NewPCG(s.Seed, ^stream)))})
	}
	return c
}

func (c *cpu) add(p *process) {
	c.settle()
	p.ID, p.InTurn, p.Blocked, p.service = len(c.residents), true, true, c.floor
	p.alarm.Handler = events.Func(p.wakeUp)
	c.residents, c.Processes = append(c.residents, p), append(c.Processes, &p.Process)
	c.unblock(p)
	c.keepTicking()
}

func (c *cpu) remove(p *process) {
	c.residents, c.Processes = slices.Delete(c.residents, p.ID, p.ID+1), slices.Delete(c.Processes, p.ID, p.ID+1)
	for i, other := range c.residents {
		other.ID = i
	}
	if c.last == p {
		c.last = nil
	}
}

// settle charges the running process for the time up to now. It comes before any change of who may run.
func (c *cpu) settle() {
	p, start, now := c.current, c.since, c.sim.clock.Now
	if c.since = now; p == nil || start == now {
		return
	}
	switched := min(c.switchLeft, now-start)
	c.switchLeft -= switched
	c.record(p, Switching, start, start+switched)
	c.record(p, p.spend(now-start-switched), start+switched, now)
	p.service += now - start
	p.recent += now - start
	c.floor = max(c.floor, c.leastServed().service)
}

func (c *cpu) record(p *process, activity Activity, start, end time.Duration) {
	if c.spent[activity] += end - start; c.sim.Observe != nil && end > start {
		span := Span{Node: c.node, CPU: c.number, Rank: int(p.rank), Activity: activity, Start: start, End: end}
		if p.job != nil {
			span.Job = int(p.job.id)
		} else {
			span.Activity = Background
		}
		c.sim.Observe(span)
	}
}

func (c *cpu) leastServed() (least *process) {
	for _, p := range c.residents {
		if !p.Blocked && (least == nil || p.service < least.service) {
			least = p
		}
	}
	return least
}

// rethink has the CPU decide afresh, once the event in hand is over.
func (c *cpu) rethink() {
	c.settle()
	c.sim.clock.After(0, &c.timer)
}

// Fire runs processes for as long as that takes no time, and sets the timer for the next thing that can change.
func (c *cpu) Fire() {
	c.settle()
	clock := &c.sim.clock
	for c.dispatch(); c.current != nil && c.sim.err == nil; c.dispatch() {
		needed := c.switchLeft
		if needed == 0 {
			needed = c.current.proceed()
		}
		if needed == 0 {
			continue
		}
		if c.runnable > 1 {
			needed = min(needed, c.turnEnd()-clock.Now)
		}
		if needed != policy.Forever {
			clock.After(needed, &c.timer)
			return
		}
		break
	}
	clock.Stop(&c.timer)
}

// turnEnd is when the running process must let others have their say.
func (c *cpu) turnEnd() time.Duration {
	if c.current == c.boosted {
		return c.boostEnd
	}
	return c.quantumEnd
}

func (c *cpu) dispatch() {
	now, next := c.sim.clock.Now, c.current
	if c.boosted != nil && now >= c.boostEnd {
		c.boosted, c.quantumEnd = nil, now
	}
	switch {
	case c.boosted != nil && !c.boosted.Blocked:
		next = c.boosted
	case next == nil || now >= c.quantumEnd:
		next = c.leastServed()
	default:
		return
	}
	if next != c.current {
		c.switchTo(next)
	}
	// Equal quanta would keep the nodes in step for ever, and so make gangs by accident.
	c.quantumEnd = now + c.switchLeft + c.sim.Quantum/2 + time.Duration(c.jitter.Int64N(int64(c.sim.Quantum))) + 1
}

func (c *cpu) switchTo(next *process) {
	if c.current != nil {
		c.current.Running = false
	}
	if c.switchLeft, next.owed = next.owed, 0; next != c.last && c.last != nil {
		c.switchLeft += c.sim.ContextSwitch
	}
	c.current, c.last, next.Running = next, next, true
	next.emptyBuffers()
}

func (c *cpu) block(p *process) {
	if p.Blocked {
		return
	}
	c.settle()
	if p.Blocked, p.Running, c.runnable = true, false, c.runnable-1; c.current == p {
		c.current = nil
		c.rethink()
	}
}

// unblock makes a process runnable, unless something else still keeps it from running.
func (c *cpu) unblock(p *process) {
	if !p.Blocked || p.held || p.ended || p.alarm.IsSet() {
		return
	}
	c.rethink()
	p.Blocked, p.service, c.runnable = false, max(p.service, c.floor-c.sim.Quantum), c.runnable+1
	if c.current != nil && p.service < c.current.service {
		c.quantumEnd = c.sim.clock.Now
	}
}
