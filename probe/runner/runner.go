//go:build linux

package runner

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner/confine"
	"github.com/huddle-sched/huddle/probe/runner/gang"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

// adoptPatience is how long a starting probe waits for its shims to say how they stand.
const adoptPatience = 5 * time.Second

// Config describes a Runner.
type Config struct {
	// Dir is the runner's alone, and holds the journal and the spools.
	Dir string
	// Node is the node's id.
	Node  string
	Users Users
	// Host has the real cores and GPUs, and CPUs and GPUs are how many the node offers.
	Host       *measure.Host
	CPUs, GPUs int
	// Hierarchy is where jobs' cgroups go. With an empty one, jobs are switched by signals.
	Hierarchy confine.Hierarchy
	Clock     gang.Clock
	// Hook may be nil.
	Hook Hook
	Log  *slog.Logger
}

// Runner runs one node's part of every job.
type Runner struct {
	Config
	ctx      context.Context
	workers  sync.WaitGroup
	switcher *gang.Switcher
	cores    cores
	// groups has the confine.Group of each running launch.
	groups sync.Map
	// changed asks for a new report, and serving is held for as long as one server gets them.
	changed shim.Nudge
	serving sync.Mutex

	mu       sync.Mutex
	launches map[string]*launch
	// obeyed is the last orders, without their launches.
	obeyed           protocol.Orders
	networkInterface string
	closed           bool
}

// Open adopts the jobs that an earlier Runner left in the folder. When ctx ends, jobs are left running, and thawed.
func Open(ctx context.Context, config Config) (*Runner, error) {
	r := &Runner{Config: config, ctx: ctx, changed: shim.NewNudge(), launches: map[string]*launch{},
		cores: cores{threads: config.Host.Cores, offered: config.CPUs}}
	r.switcher = gang.New(gang.Config{Node: r.Node, Clock: r.Clock, Observer: r.Hook, OnTrouble: r.changed.Send, OnEstimate: r.saveEstimate})
	if err := os.MkdirAll(filepath.Join(r.Dir, launchesDir), 0o700); err != nil {
		return nil, err
	}
	if err := r.adopt(); err != nil {
		return nil, err
	}
	return r, nil
}

// Wait returns once the Runner, whose context has ended, has let go of its jobs.
func (r *Runner) Wait() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.workers.Wait()
}

// Join names the interface that jobs use, and says how to reach other nodes' clocks. It comes before any orders.
func (r *Runner) Join(networkInterface string, dial gang.Dialer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.networkInterface = networkInterface; !r.closed {
		r.workers.Go(func() { r.switcher.Follow(r.ctx, dial) })
	}
}

// Obey makes the node hold what the orders say, and nothing else.
func (r *Runner) Obey(orders protocol.Orders) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if refusal := r.refusal(orders); refusal != "" {
		r.Log.Warn("ignoring orders, and keeping the jobs", "cause", refusal)
		return
	}
	r.obeyed = orders
	r.obeyed.Launches = nil
	// Without launches there is nothing for a restarted probe to guard.
	if len(r.launches)+len(orders.Launches) > 0 {
		r.save(ordersFile, r.obeyed)
	}
	r.switcher.SetTimetable(orders.Timetable)
	ordered := map[string]bool{}
	for _, order := range orders.Launches {
		ordered[order.ID] = true
		if r.launches[order.ID] == nil {
			r.begin(order)
		}
		r.launches[order.ID].follow(order, gang.Share(orders.Timetable, order.ID))
	}
	for id, l := range r.launches {
		if !ordered[id] {
			l.disown()
		}
	}
}

func (r *Runner) refusal(orders protocol.Orders) string {
	if r.closed {
		return "the probe is stopping"
	}
	if orders.Cluster == r.obeyed.Cluster {
		if cmp.Or(cmp.Compare(orders.Epoch, r.obeyed.Epoch), cmp.Compare(orders.Sequence, r.obeyed.Sequence)) < 0 {
			return "they are older than the last"
		}
		return ""
	}
	for _, l := range r.launches {
		if l.status.Phase != protocol.Ended && r.obeyed.Cluster != "" {
			return "they are of another cluster than the jobs that run here"
		}
	}
	return ""
}

// Processes returns the ids of a running launch's processes.
func (r *Runner) Processes(launch string) []int {
	if group, running := r.group(launch); running {
		return group.Processes()
	}
	return nil
}

// SetWeight gives a running launch a multiple of the usual share of a contended CPU.
func (r *Runner) SetWeight(launch string, factor int) error {
	if group, running := r.group(launch); running {
		return group.SetWeight(factor)
	}
	return nil
}

// group does not take the Runner's lock, so that a Hook may call it in the middle of a switch.
func (r *Runner) group(launch string) (confine.Group, bool) {
	group, running := r.groups.Load(launch)
	if !running {
		return confine.Group{}, false
	}
	return group.(confine.Group), true
}
