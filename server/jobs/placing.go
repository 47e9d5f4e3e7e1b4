package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// readPatience is short, since reservations wait for it.
	readPatience = 2 * time.Second
	// measuringPatience is how long a job with traffic waits for new nodes to be measured.
	measuringPatience = 30 * time.Second
)

// placing is the scheduler's placer: the placement engine, on the floor of one pass.
type placing struct {
	store  *store.Store
	ctx    context.Context
	floor  state.Floor
	states []placement.NodeState
	placed map[coscheduler.JobID]placed
	// offline is set once the database has failed this pass.
	offline bool
}

// placed is what a start needs besides its allocation.
type placed struct {
	client.JobPlacement
	hosts []string
	loads []store.LinkLoad
	env   client.Environment
}

func (p *placing) begin(ctx context.Context, floor state.Floor) {
	p.ctx, p.floor, p.placed, p.offline = ctx, floor, map[coscheduler.JobID]placed{}, false
}

func capacityOf(node *cluster.Node) placement.Resources {
	return placement.Resources{CPUs: node.CPUs, Memory: node.Memory, GPUs: node.GPUs}
}

// mayRun reports whether a node has someone to run a submitter's job as.
func mayRun(worker state.Worker, user string) bool {
	return worker.RunAs != "" && (worker.RunAs != protocol.RunAsSubmitter || user != "")
}

func (p *placing) pool(w *wish, free []placement.Resources) placement.Pool {
	pool, nodes := p.floor.Pool, p.floor.Pool.Fabric.Network().Nodes()
	p.states = append(p.states[:0], pool.Nodes...)
	for number := range p.states {
		node, left := &nodes[number], free[number]
		p.states[number].Taken = placement.Resources{CPUs: node.CPUs - left.CPUs, Memory: node.Memory - left.Memory, GPUs: node.GPUs - left.GPUs}
		if !mayRun(p.floor.Workers[number], w.row.Request.User) {
			p.states[number].Unavailable = "not runnable"
		}
	}
	pool.Nodes = p.states
	return pool
}

// Fits is for the scheduler.
func (p *placing) Fits(job *coscheduler.Job, free []placement.Resources) bool {
	w := job.Request.(*wish)
	return placement.Fits(p.pool(w, free), w.shape(p.floor.Pool.Fabric))
}

// Place is for the scheduler. A job that it cannot place now is offered again in the next pass.
func (p *placing) Place(job *coscheduler.Job, free []placement.Resources) []int {
	w, fabric := job.Request.(*wish), p.floor.Pool.Fabric
	request, result, err := p.load(w.row)
	if err != nil || result.By != "nothing" && p.floor.Measuring && time.Since(w.row.Answer.SubmittedAt) < measuringPatience {
		return nil
	}
	shape := w.shape(fabric)
	request.Include, request.Exclude = shape.Include, shape.Exclude
	asked, err := placer.Parse(request, nil)
	if err != nil {
		return nil
	}
	answer, loads, err := placer.Place(p.ctx, p.pool(w, free), asked)
	if err != nil {
		return nil
	}
	result.hosts, result.Cost, result.Baseline, result.Gain = answer.Hosts, answer.Cost, answer.Baseline, answer.Gain
	for _, load := range loads {
		result.loads = append(result.loads, store.LinkLoad(load))
	}
	p.placed[job.ID] = result
	p.floor.Pool.Held = append(slices.Clip(p.floor.Pool.Held), loads...)
	nodes := make([]int, len(answer.Hosts))
	for rank, name := range answer.Hosts {
		nodes[rank], _ = fabric.Network().Node(name)
	}
	return nodes
}

// load returns a job's request with its traffic, or with that of an earlier run if it gave none.
func (p *placing) load(row *store.Job) (request client.PlacementRequest, result placed, err error) {
	if p.offline {
		return request, result, context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(p.ctx, readPatience)
	defer cancel()
	payload, err := p.store.Payload(ctx, row.ID)
	request, result.env = row.Request.PlacementRequest, payload.Env
	switch request.Traffic, request.TrafficText = payload.Traffic, payload.TrafficText; {
	case request.Pattern != "":
		result.By = "pattern"
	case len(request.Traffic) > 0 || request.TrafficText != "":
		result.By = "traffic"
	case err == nil:
		request.Traffic, err = p.store.LearnedTraffic(ctx, row.Answer)
		if result.By = "nothing"; len(request.Traffic) > 0 {
			result.By = "learned"
		}
	}
	p.offline = err != nil
	return request, result, err
}
