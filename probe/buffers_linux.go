package probe

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/cosched"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner"
	"github.com/huddle-sched/huddle/transport/pool"
)

// jobHook tells the buffer pool and the live policies of jobs and their turns.
type jobHook struct {
	pool     *pool.Pool
	policies cosched.Driver
	// runner and tester may be used once connected is set. Jobs that come before that are adopted ones.
	runner    *runner.Runner
	tester    *measure.Tester
	connected atomic.Bool
	// notes has, for each launch, what to tell the job if it ends without having used the transport.
	notes sync.Map
}

// bufferHook is called once, by startJobs.
func (a *agent) bufferHook() runner.Hook {
	return &jobHook{pool: pool.New(int(a.Buffers.Size), a.Buffers.Mode)}
}

// joinBuffers comes once the runner and the test port are open, before any orders.
func (a *agent) joinBuffers(ctx context.Context) {
	h := a.jobs.Hook.(*jobHook)
	h.runner, h.tester = a.jobs.Runner, a.meter.Tester
	h.connected.Store(true)
	h.tester.Handle(measure.TransportService, h.pool.Answer)
	a.workers.Go(func() {
		<-ctx.Done()
		// The jobs that outlive the probe go on by themselves.
		for launch := range h.notes.Range {
			h.Leave(launch.(string))
		}
	})
}

func (h *jobHook) Join(launch string, spec protocol.Spec, uid, _ int) (env []string, err error) {
	chosen, err := policy.Lookup(cmp.Or(spec.Cosched, policy.Gang.Name))
	if err != nil {
		return nil, err
	}
	env, err = h.pool.Admit(pool.Launch{ID: launch, Policy: chosen.Name, HostOf: spec.HostOf, Self: spec.Self, User: uid,
		Dial: func(ctx context.Context, host int) (net.Conn, error) {
			return h.tester.Open(ctx, spec.Hosts[host].Peer, measure.TransportService)
		}})
	if err != nil {
		return nil, err
	}
	if h.notes.Store(launch, ""); h.connected.Load() && spec.Self == 0 {
		h.notes.Store(launch, withoutTransport(chosen, spec.MPI))
	}
	h.policies.Add(launch, cosched.Job{Policy: chosen, CPUs: spec.CPUs,
		Processes: func() []int {
			if !h.connected.Load() {
				return nil
			}
			return h.runner.Processes(launch)
		},
		Weigh: func(factor int) error {
			if !h.connected.Load() {
				return nil
			}
			return h.runner.SetWeight(launch, factor)
		}})
	return env, nil
}

// withoutTransport says what runs in place of a policy that must see waits begin.
func withoutTransport(asked *policy.Policy, isMPI bool) string {
	ran := policy.Local
	if isMPI {
		ran = policy.SpinYield
	}
	if !asked.NeedsWaits() || asked == ran {
		return ""
	}
	return fmt.Sprintf("--cosched %s must see a wait begin, and this program does not use Huddle's transport: %s ran instead", asked.Name, ran.Name)
}

func (h *jobHook) BeforeFreeze(launch string, deadline time.Time) { h.pool.Flush(launch, deadline) }
func (h *jobHook) Frozen(launch string)                           { h.pool.SwapOut(launch) }
func (h *jobHook) BeforeThaw(launch string)                       { h.pool.SwapIn(launch) }

func (h *jobHook) UsesBuffers(launch string) bool { return h.pool.Held(launch) > 0 }

func (h *jobHook) Leave(launch string) (note string) {
	unused, _ := h.notes.LoadAndDelete(launch)
	trouble := h.policies.Remove(launch)
	if !h.pool.Remove(launch) {
		note, _ = unused.(string)
	}
	if note == "" && trouble != nil {
		return fmt.Sprintf("the job's --cosched ran without boosts: %v", trouble)
	}
	return note
}
