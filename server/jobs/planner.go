package jobs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// routinePass catches what only time changes.
	routinePass = time.Second
	// A pass that starts nothing is followed by a rest, so that a stream of submissions costs a small share of a core.
	restAfterPass, longestRest = 20, 50 * time.Millisecond
)

// planner is the one goroutine that uses the scheduler. It is apart from the Service's lock, since placing takes a while.
type planner struct {
	service   *Service
	scheduler *coscheduler.Scheduler
	placing   *placing
	nodes     []coscheduler.Node
	loads     map[coscheduler.JobID][]store.LinkLoad
	wake      chan struct{}

	mu sync.Mutex
	// news is what the scheduler has yet to be told, in order.
	news []func(now time.Duration)
}

// plan is what readers know of the scheduler. It never changes.
type plan struct {
	waits coscheduler.Waits
	slots []coscheduler.Slot
	floor state.Floor
	took  time.Duration
}

func newPlanner(s *Service) *planner {
	p := &planner{service: s, placing: &placing{store: s.Store}, loads: map[coscheduler.JobID][]store.LinkLoad{}, wake: make(chan struct{}, 1)}
	p.scheduler = coscheduler.New(s.Queue, p.placing)
	return p
}

func (p *planner) tell(news func(now time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.news = append(p.news, news)
	wait.Nudge(p.wake)
}

func (p *planner) submit(j *job) { p.tell(func(time.Duration) { p.scheduler.Submit(j.wish.Job) }) }

func (p *planner) finish(id coscheduler.JobID) {
	p.tell(func(now time.Duration) {
		p.scheduler.Finish(now, id)
		delete(p.loads, id)
	})
}

// vacate frees what an ended job held on the nodes that are clean.
func (p *planner) vacate(row *store.Job) {
	id := coscheduler.JobID(row.ID)
	p.tell(func(now time.Duration) {
		p.scheduler.Vacate(now, id, "")
		delete(p.loads, id)
		for _, share := range row.Launch.Shares {
			if share.Clean {
				p.scheduler.Vacate(now, id, share.Node)
			}
		}
	})
}

func (p *planner) resume(j *job, row store.Job) {
	allocation := coscheduler.Allocation{Slot: row.Launch.Slot, ShareOf: row.Launch.ShareOf}
	for _, share := range row.Launch.Shares {
		allocation.Shares = append(allocation.Shares, coscheduler.Share{Node: share.Node, CPUs: share.CPUs, GPUs: share.GPUs, Memory: share.Memory})
	}
	var ran time.Duration
	if started := row.Answer.StartedAt; !started.IsZero() {
		ran = max(time.Since(started), 0)
	}
	p.tell(func(now time.Duration) {
		p.scheduler.Resume(now, j.wish.Job, allocation, ran)
		p.loads[j.wish.ID] = row.Launch.Loads
	})
	if row.Answer.State.IsFinal() {
		p.vacate(&row)
	}
}

func (p *planner) run(ctx context.Context) {
	for {
		began := time.Now()
		pass, err := p.pass(ctx)
		if err != nil {
			return
		}
		if pass.Again {
			continue
		}
		if len(pass.Starts) == 0 {
			wait.For(ctx, min(restAfterPass*time.Since(began), longestRest))
		}
		published := p.service.Live.Published()
		if p.service.Census().Queued == 0 {
			published = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-published:
		case <-time.After(routinePass):
		}
	}
}

// pass brings the scheduler up to date, and launches what it starts.
func (p *planner) pass(ctx context.Context) (pass coscheduler.Pass, err error) {
	s, began := p.service, time.Now()
	err = s.Live.Schedule(ctx, func(floor state.Floor) (map[string]state.Claim, []placement.LinkLoad) {
		p.survey(ctx, floor)
		p.mu.Lock()
		news := p.news
		p.news = nil
		p.mu.Unlock()
		now := time.Since(s.opened)
		for _, tell := range news {
			tell(now)
		}
		pass = p.scheduler.Schedule(now)
		for _, start := range pass.Starts {
			p.loads[start.ID] = p.placing.placed[start.ID].loads
		}
		s.launch(pass.Starts, p.placing, p.scheduler.Turns())
		claims, loads := p.claims()
		s.plan.Store(&plan{waits: p.scheduler.Waits(), slots: p.scheduler.Slots(), floor: floor, took: time.Since(began)})
		return claims, loads
	})
	return pass, err
}

// survey shows the floor to the scheduler and its placer.
func (p *planner) survey(ctx context.Context, floor state.Floor) {
	before := p.placing.floor
	p.placing.begin(ctx, floor)
	p.nodes = p.nodes[:0]
	for number, node := range floor.Pool.Fabric.Network().Nodes() {
		worker := floor.Workers[number]
		p.nodes = append(p.nodes, coscheduler.Node{Name: node.Name, Capacity: capacityOf(&node), Reserved: worker.Reserved,
			Unavailable: worker.RunAs == "" || worker.Resting || floor.Pool.Nodes[number].Unavailable != ""})
	}
	p.scheduler.SetNodes(p.nodes)
	if before.Pool.Fabric != floor.Pool.Fabric || !slices.Equal(before.Workers, floor.Workers) {
		p.scheduler.Reconsider()
	}
}

func (p *planner) claims() (claims map[string]state.Claim, loads []placement.LinkLoad) {
	claims = map[string]state.Claim{}
	for number, usage := range p.scheduler.Usage() {
		if usage != (coscheduler.Usage{}) {
			claims[p.nodes[number].Name] = state.Claim(usage)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.loads)) {
		for _, load := range p.loads[id] {
			loads = append(loads, placement.LinkLoad(load))
		}
	}
	return claims, loads
}
