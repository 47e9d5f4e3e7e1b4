// Package jobs runs the queue on the server: it stores jobs, has the coscheduler place them, and orders the probes about.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const tick = 250 * time.Millisecond

// Config is what a Service works with.
type Config struct {
	Live  *state.State
	Store *store.Store
	Log   *slog.Logger
	// Cluster and Epoch are stamped on orders.
	Cluster string
	Epoch   int64
	Queue   coscheduler.Config
	Grace   time.Duration
}

// Service is the leader's. It is safe for concurrent use, and its errors are *client.Problem.
//
// Each change to a job is first decided, then stored, and only then shown to callers and probes.
// Resources are taken when that is decided, and freed when it is stored.
type Service struct {
	Config
	// opened is the zero of the scheduler's time.
	opened  time.Time
	planner *planner
	// plan is the outcome of the latest pass.
	plan    atomic.Pointer[plan]
	taps    taps
	fitting fitting
	// submitting has the idempotency keys whose jobs are on their way to the database.
	submitting sync.Map

	mu     sync.Mutex
	lastID int64
	// bulk adds up bulkOf the jobs.
	bulk cluster.Bytes
	// lastStanding keeps the queue's order unique.
	lastStanding int64
	// jobs are the queued ones and those that hold something, which are also in launched.
	jobs, launched map[int64]*job
	unsaved        map[*job]bool
	saving         chan struct{}
	// void has the jobs whose submitters were told of a failure, so that any row of them must go, with their idempotency keys.
	// A key stays in submitting until then, or a crash could leave both the row and that of a repeat.
	void map[*job]string
	dispatcher
	Counts
}

// Open loads the jobs that have not ended, and takes on the probes.
func Open(ctx context.Context, config Config) (*Service, error) {
	s := &Service{Config: config, opened: time.Now(), jobs: map[int64]*job{}, launched: map[int64]*job{},
		unsaved: map[*job]bool{}, void: map[*job]string{}, saving: make(chan struct{}, 1), dispatcher: dispatcher{posts: map[string]*post{}}}
	s.planner = newPlanner(s)
	s.plan.Store(&plan{})
	rows, lastID, err := s.Store.LiveJobs(ctx)
	if err != nil {
		return nil, err
	}
	s.lastID = lastID
	for _, row := range rows {
		j := s.newJob(row)
		if s.remember(j); row.Launch == nil {
			s.planner.submit(j)
			continue
		}
		var payload store.Payload
		if row.Launch.Phase == protocol.Prepared {
			if payload, err = s.Store.Payload(ctx, row.ID); err != nil {
				return nil, err
			}
		}
		s.track(j, payload.Env)
		s.planner.resume(j, row)
	}
	s.Live.Foreman = s.takeOn
	// No reservation may be made before the running jobs' resources are known to be taken.
	_, err = s.planner.pass(ctx)
	return s, err
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { s.planner.run(ctx) })
	workers.Go(func() { s.keepSaving(ctx) })
	for wait.For(ctx, tick) {
		s.watchNodes()
		s.taps.sweep()
	}
}
