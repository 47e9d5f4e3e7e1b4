package simulator

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

// keepTicking ticks only where there is a choice to make. Policies that take turns tick when the turn changes.
func (c *cpu) keepTicking() {
	if s := c.sim; len(c.residents) > 1 && s.Policy.NeedsTicks() && !s.Policy.TakesTurns && !c.ticker.IsSet() {
		s.clock.After(c.untilTick(), &c.ticker)
	}
}

// checkSwitches refuses ticks that could take the CPU from every process before it has had any use of it.
func (s *simulation) checkSwitches(j *job) error {
	period, isShared := tickPeriod, len(s.jobs) > 1 && Level(s.Queue) > 1
	if s.Policy.TakesTurns {
		period = s.Queue.Slice
	}
	if cost := s.ContextSwitch + s.bufferSwitch(j); s.Policy.NeedsTicks() && (isShared || s.Load > 0) && cost >= period {
		return fmt.Errorf("%w: a switch costs %v, and %s switches every %v", ErrUnworkable, cost, s.Policy.Name, period)
	}
	return nil
}

// untilTick follows a phase of the node's own, since no two nodes' timers are in step.
func (c *cpu) untilTick() time.Duration {
	const phaseStep = 618_033 * time.Nanosecond // the golden section of a period spreads the nodes evenly
	return tickPeriod - (c.sim.clock.Now+time.Duration(c.node)*phaseStep)%tickPeriod
}

func (c *cpu) tick() {
	c.updateUsage()
	c.sim.Policy.Tick(&c.CPU, c.actOn)
	c.keepTicking()
}

func (c *cpu) updateUsage() {
	c.settle()
	var halvings, total time.Duration
	if late := c.sim.clock.Now - c.nextHalving; late >= 0 {
		halvings = 1 + late/usageHalfLife
		c.nextHalving += halvings * usageHalfLife
	}
	for _, p := range c.residents {
		p.recent >>= halvings
		total += p.recent
	}
	for _, p := range c.residents {
		p.Usage = float64(p.recent) * float64(len(c.residents)) / float64(max(total, 1))
	}
}

func (c *cpu) act(p *process, action policy.Action) {
	if action.Has(policy.Block) {
		p.held = true
		c.block(p)
	}
	if action.Has(policy.Wake) && p.held {
		p.held, p.owed = false, c.sim.bufferSwitch(p.job)
		c.unblock(p)
	}
	if action.Has(policy.Boost) {
		if c.boosted, c.boostEnd = p, c.sim.clock.Now+c.untilTick(); c.runnable > 1 {
			c.rethink()
		}
	}
	if action.Has(policy.Yield) {
		c.yield(p)
	}
}

// yield puts the running process behind all others that can run.
func (c *cpu) yield(p *process) {
	for _, other := range c.residents {
		if !other.Blocked {
			p.service = max(p.service, other.service+1)
		}
	}
	c.quantumEnd, c.boosted = c.sim.clock.Now, nil
}

// await begins a wait, unless the request is done already.
func (p *process) await(r *request) {
	if p.Unread = false; r.done {
		return
	}
	s := p.cpu.sim
	if p.awaited, p.waitBegan, p.Waiting = r, s.clock.Now, policy.Receiving; r.outgoing {
		p.Waiting = policy.Sending
	}
	p.spinLeft = s.Policy.WaitBegins(&p.Process)
	p.job.waiting++
	s.checkDeadlock(p.job)
}

// spin returns how long the waiting process wants the CPU for, or zero if it has given it up.
func (p *process) spin() time.Duration {
	if p.spinLeft > 0 {
		return p.spinLeft
	}
	c := p.cpu
	action := c.sim.Policy.SpinEnds(&p.Process)
	// Yielding to no one changes nothing. The CPU comes back to this when another process can run.
	if action == 0 || (action == policy.Yield && c.runnable == 1) {
		return policy.Forever
	}
	p.spinLeft = max(c.sim.Policy.WaitBegins(&p.Process), 1)
	c.act(p, action)
	return 0
}

// hear tells a process of a message's arrival, or of the end of a send. r is the request that this completes, if any.
func (p *process) hear(r *request, isArrival bool) {
	c := p.cpu
	if r != nil {
		r.done = true
	}
	isAwaited := r != nil && r == p.awaited
	if p.ended || !isAwaited && !isArrival {
		return
	}
	// A process that is spinning reads what comes at once.
	p.Unread = p.Unread || isArrival && (!p.Running || p.awaited == nil)
	if isAwaited {
		p.Satisfied, p.Waited = true, c.sim.clock.Now-p.waitBegan
		if p.job.waiting--; p.Running {
			c.rethink()
		}
	}
	if c.sim.Policy.NeedsArrivals() {
		c.updateUsage()
		c.act(p, c.sim.Policy.MessageArrives(&p.Process))
	}
}
