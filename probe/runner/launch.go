//go:build linux

package runner

import (
	"context"
	"errors"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

const longestLaunchID = 128

var launchID = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

// launch is one attempt at a job on this node. One goroutine, tend, sees it through.
type launch struct {
	runner *Runner
	id     string
	folder shim.Folder
	// record is settled before the launch has a status.
	record record
	// holdsCores and joined say what must be undone at the end.
	holdsCores, joined bool

	wished, moreOutput shim.Nudge
	// heard: the launch has a status. disowned: the orders have left it out. delivered: the server needs no more of its output.
	heard, disowned, delivered event

	// The Runner's lock guards the rest.
	wish   shim.Wish
	status protocol.Status
}

func (r *Runner) newLaunch(id string) *launch {
	l := &launch{runner: r, id: id, wished: shim.NewNudge(), moreOutput: shim.NewNudge(),
		heard: make(event), disowned: make(event), delivered: make(event)}
	if len(id) <= longestLaunchID && launchID.MatchString(id) {
		l.folder = r.folder(id)
	}
	r.launches[id] = l
	return l
}

// begin takes up a launch that the node does not know.
func (r *Runner) begin(order protocol.Launch) {
	l, networkInterface := r.newLaunch(order.ID), r.networkInterface
	r.workers.Go(func() {
		l.tend(func() (*shim.Handle, error) {
			if order.Spec == nil || order.Phase == protocol.Ended || l.folder == "" {
				return nil, errors.New("the node has no record of the job")
			}
			return l.spawn(*order.Spec, networkInterface)
		})
	})
}

func (l *launch) follow(order protocol.Launch, share float64) {
	wish := shim.Wish{Phase: max(order.Phase, l.wish.Phase), MasterPort: order.MasterPort, Daemon: order.Daemon, Share: share, Kill: l.wish.Kill}
	if wish != l.wish {
		l.wish = wish
		l.wished.Send()
	}
}

func (l *launch) disown() {
	if !l.disowned.happened() {
		l.wish.Phase, l.wish.Kill = protocol.Ended, true
		l.wished.Send()
		l.disowned.announce()
		l.runner.changed.Send()
	}
}

// tend follows the shim that connect reaches until it ends, and removes the launch when the server is done with it.
func (l *launch) tend(connect func() (*shim.Handle, error)) {
	r := l.runner
	handle, err := connect()
	if err == nil {
		l.listen(handle)
		err = shim.NodeFault(errors.New("its shim was killed"))
	}
	if r.ctx.Err() != nil {
		l.releaseCores()
		return
	}
	l.setStatus(l.conclude(err))
	for _, awaited := range []event{l.disowned, l.delivered} {
		select {
		case <-awaited:
		case <-r.ctx.Done():
			return
		}
	}
	if err := os.RemoveAll(string(l.folder)); err != nil {
		r.Log.Warn("cannot remove a job's files", "cause", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.launches, l.id)
}

// listen passes wishes to the shim and takes its news, until one of the two ends.
func (l *launch) listen(handle *shim.Handle) {
	r := l.runner
	ctx, hangUp := context.WithCancel(r.ctx)
	var sender sync.WaitGroup
	defer sender.Wait()
	defer hangUp()
	context.AfterFunc(ctx, handle.Close)
	sender.Go(func() { l.sendWishes(ctx, handle) })
	defer r.groups.Delete(l.id)
	defer r.switcher.Remove(l.id)
	for switched := false; ; {
		news, err := handle.Next()
		if err != nil {
			return
		}
		if l.moreOutput.Send(); news.Status == nil {
			continue
		}
		if news.Stopping {
			r.switcher.Remove(l.id)
		} else if news.Status.Phase == protocol.Running && !switched {
			group, spec := l.record.Group, l.record.Spec
			group.Shim, switched = news.Process, true
			r.groups.Store(l.id, group)
			r.switcher.Add(l.id, group, spec.CPUs, spec.Cosched == policy.Gang.Name)
		}
		l.setStatus(*news.Status)
	}
}

func (l *launch) sendWishes(ctx context.Context, handle *shim.Handle) {
	for {
		l.runner.mu.Lock()
		wish := l.wish
		l.runner.mu.Unlock()
		if handle.Send(wish) != nil {
			return
		}
		select {
		case <-l.wished:
		case <-time.After(shim.Heartbeat):
		case <-ctx.Done():
			return
		}
	}
}

func (l *launch) setStatus(status protocol.Status) {
	l.runner.mu.Lock()
	defer l.runner.mu.Unlock()
	status.ID = l.id
	l.status = status
	l.heard.announce()
	l.moreOutput.Send()
	l.runner.changed.Send()
}
