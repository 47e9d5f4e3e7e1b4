//go:build linux

package probe

import (
	"context"
	"fmt"
	"net"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner"
	"github.com/huddle-sched/huddle/probe/runner/confine"
	"github.com/huddle-sched/huddle/probe/runner/gang"
)

// jobs is the part of the agent that runs commands. It has no Runner without --run-as.
type jobs struct{ *runner.Runner }

// startJobs adopts the jobs that an earlier probe left. It runs before any server is reached.
func (a *agent) startJobs(ctx context.Context) error {
	if a.RunAs == "" {
		return nil
	}
	users, err := runner.RunAs(a.RunAs)
	if err != nil {
		return setupError(fmt.Errorf("--run-as: %w", err))
	}
	hierarchy := confine.Discover()
	a.hello.RunAs, a.hello.Enforces = a.RunAs, hierarchy.Enforces()
	a.jobs.Runner, err = runner.Open(ctx, runner.Config{
		Dir: a.dir.Path("jobs"), Node: a.id, Users: users, Hierarchy: hierarchy, Hook: a.bufferHook(), Log: a.Log,
		Host: a.host, CPUs: a.hello.Node.CPUs, GPUs: a.hello.Node.GPUs,
	})
	if err != nil {
		return err
	}
	a.workers.Go(func() {
		<-ctx.Done()
		a.jobs.Wait()
	})
	return nil
}

// joinJobs runs once the test port is open, before the first hello.
func (a *agent) joinJobs(ctx context.Context) error {
	// Any node may be the reference of others' switching.
	a.meter.Tester.Handle(measure.ClockService, gang.Clock{}.Answer)
	if a.jobs.Runner != nil {
		a.joinBuffers(ctx)
		a.jobs.Join(a.hello.Interface, func(ctx context.Context, peer protocol.Peer) (net.Conn, error) {
			return a.meter.Tester.Open(ctx, peer, measure.ClockService)
		})
	}
	return nil
}

// reportJobs sends reports, output and requests for input to one server until ctx, the connection's, ends.
func (a *agent) reportJobs(ctx context.Context, conn *protocol.Conn, server string) {
	if a.jobs.Runner != nil {
		a.jobs.Serve(ctx, func(report protocol.Report) error { return conn.Write(protocol.Result{Report: &report}) }, a.Streams(server))
	}
}

// obey takes the server's orders. It is called in the order they came, and must not block for long.
func (a *agent) obey(orders protocol.Orders) {
	if a.jobs.Runner != nil {
		a.jobs.Obey(orders)
	}
}
