package simulator

import (
	"math/rand/v2"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// sequentialBurst is the mean time for which a sequential process computes before it sleeps.
const sequentialBurst = 10 * time.Millisecond

// process is a rank of a job or, with no job, a CPU's sequential process.
type process struct {
	policy.Process
	cpu        *cpu
	job        *job
	rank       int32
	program    trace.Program
	sequential *sequential

	// work is the CPU time that it needs before it goes on, and paidFor the message whose start-up that is.
	work    time.Duration
	paidFor *trace.Op
	// op is the last operation of the trace itself that it began.
	op *trace.Op

	awaited             *request
	waitBegan, spinLeft time.Duration
	mailbox

	// It is Blocked while the policy holds it, while its alarm is set, and once it has ended.
	held, ended bool
	alarm       events.Timer
	// service is its CPU time as its CPU's scheduler counts it, and recent the same, fading.
	service, recent time.Duration
	// owed is added to the cost of the next switch to it.
	owed time.Duration
}

// spend uses CPU time, and says on what.
func (p *process) spend(length time.Duration) Activity {
	if p.awaited != nil {
		if p.spinLeft != policy.Forever {
			p.spinLeft -= min(length, p.spinLeft)
		}
		return Spinning
	}
	if p.work -= length; p.job == nil {
		return Background
	}
	return Computing
}

// proceed does all that takes no time. It returns how long the process then wants the CPU, or zero if it has left it.
func (p *process) proceed() time.Duration {
	for p.Running && p.cpu.sim.err == nil {
		switch {
		case p.work > 0:
			return p.work
		case p.job == nil:
			p.alternate()
		case p.awaited == nil:
			p.step()
		case p.awaited.done:
			p.awaited, p.Waiting, p.Satisfied, p.Unread = nil, policy.NotWaiting, false, false
		default:
			p.Unread = false
			return p.spin()
		}
	}
	return 0
}

func (p *process) step() {
	s := p.cpu.sim
	switch {
	case p.paidFor != nil:
		p.communicate(p.paidFor)
		p.paidFor = nil
		return
	case p.waitsForAll && len(p.pending) > 0:
		p.await(p.takePending(0))
		return
	}
	p.waitsForAll = false
	op := p.program.Next()
	if op == nil {
		s.end(p)
		return
	}
	if !p.program.InCollective() {
		p.op = op
		s.operations++
	}
	p.begin(op)
}

func (p *process) begin(op *trace.Op) {
	switch op.Kind {
	case trace.Compute:
		p.work = events.Nanoseconds(float64(op.Size) / p.cpu.machine.Speed)
	case trace.Sleep:
		p.sleep(time.Duration(op.Size))
	case trace.Send, trace.Receive:
		p.work, p.paidFor = p.startup(op.Peer), op
	case trace.Wait, trace.Test:
		if i := p.findPending(op); i >= 0 && (op.Kind == trace.Wait || p.pending[i].done) {
			p.await(p.takePending(i))
		}
	case trace.WaitAll:
		p.waitsForAll = true
	default:
		if p.cpu.sim.Collectives == ByMessages {
			p.program.Enter(op)
		} else {
			p.meet(op)
		}
	}
}

func (p *process) startup(peer int32) time.Duration {
	if peer != trace.Any && p.isBeside(p.job.ranks[peer]) {
		return p.cpu.machine.LocalStartup
	}
	return p.cpu.machine.Startup
}

// isBeside reports whether another process shares the node. A message to oneself crosses the node's link, as in SimGrid.
func (p *process) isBeside(other *process) bool { return p != other && p.cpu.node == other.cpu.node }

func (p *process) sleep(length time.Duration) {
	p.cpu.sim.clock.After(length, &p.alarm)
	p.cpu.block(p)
}

func (p *process) wakeUp() { p.cpu.unblock(p) }

// sequential draws a background process's bursts and sleeps, which are the same whatever else runs.
type sequential struct {
	random   *rand.Rand
	computed bool
}

func newSequential(random *rand.Rand) *sequential {
	return &sequential{random: random, computed: random.IntN(2) == 0}
}

func (p *process) alternate() {
	burst, load := p.sequential.random.ExpFloat64()*float64(sequentialBurst), p.cpu.sim.Load
	if p.sequential.computed = !p.sequential.computed; p.sequential.computed {
		p.work = events.Nanoseconds(burst)
	} else if load < 1 {
		p.sleep(events.Nanoseconds(burst * (1 - load) / load))
	}
}
