package jobs

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

// jobOf returns the job that a launch's id starts with, or zero.
func jobOf(launch string) int64 {
	job, _, _ := strings.Cut(launch, "-")
	id, _ := strconv.ParseInt(job, 10, 64)
	return id
}

// find returns a job as it is stored, if allowed says so of its owner, and a channel that closes when that changes.
func (s *Service) find(ctx context.Context, id string, allowed func(owner string) bool) (row *store.Job, changed <-chan struct{}, err error) {
	number, _ := strconv.ParseInt(id, 10, 64)
	s.mu.Lock()
	if j := s.jobs[number]; j != nil {
		row, changed = j.stored, j.changes()
	}
	s.mu.Unlock()
	if row == nil {
		row, err = s.Store.Job(ctx, number)
	}
	switch {
	case err != nil:
		err = store.Unavailable(err)
	case row == nil:
		err = client.NewProblem(http.StatusNotFound, "there is no job %q", id)
	case !allowed(row.Answer.Owner):
		err = client.NewProblem(http.StatusForbidden, "job %s is another's", id)
	default:
		return row, changed, nil
	}
	return &store.Job{}, nil, err
}

// Job returns one job.
func (s *Service) Job(ctx context.Context, caller client.Caller, id string) (client.Job, error) {
	row, _, err := s.find(ctx, id, caller.MaySee)
	return s.show(row, caller), err
}

// Jobs returns a page of the jobs that the caller may see.
func (s *Service) Jobs(ctx context.Context, caller client.Caller, stage store.Stage, cursor string, limit int) (list client.JobList, err error) {
	var owner string
	if caller.Role == client.Submit {
		owner = caller.Name
	}
	list.Jobs, list.Next, err = state.NewestFirst(ctx, cursor, limit, func(ctx context.Context, before int64, limit int) ([]store.Numbered[client.Job], error) {
		return s.Store.Jobs(ctx, stage, owner, before, limit)
	})
	for i, answer := range list.Jobs {
		row := &store.Job{Answer: answer}
		s.mu.Lock()
		if j := s.jobs[jobOf(answer.ID)]; j != nil && j.stored.Answer.State == answer.State {
			row = j.stored
		}
		s.mu.Unlock()
		if list.Jobs[i] = s.show(row, caller); answer.Command == nil {
			list.Jobs[i].Command, list.Jobs[i].Hosts = nil, nil
		}
	}
	return list, err
}

// show adds why a job waits, and leaves out what the caller may not see.
func (s *Service) show(row *store.Job, caller client.Caller) client.Job {
	answer := row.Answer
	if !caller.MayChange(answer.Owner) {
		answer.Command = nil
	}
	switch {
	case answer.State.IsFinal() || row.ID == 0:
	case row.Launch == nil:
		answer.Reason, answer.PromisedAt = s.plan.Load().explain(s.wishOf(row), s.opened)
	case row.Launch.Phase == protocol.Prepared:
		answer.Reason = "its nodes are getting ready"
	case row.Launch.Outcome.Reason != "":
		answer.Reason = "stopping: " + row.Launch.Outcome.Reason
	}
	return answer
}

func (p *plan) explain(w *wish, opened time.Time) (reason string, promisedAt time.Time) {
	switch p.waits.Why(w.Job) {
	case coscheduler.IsHead:
		if p.waits.Known {
			promisedAt = opened.Add(p.waits.PromisedAt).UTC().Round(time.Second)
		}
		return "it is next, and waits for running jobs to end", promisedAt
	case coscheduler.BehindHead:
		return fmt.Sprintf("what is free is promised to job %d, which is ahead of it", p.waits.Head), promisedAt
	case coscheduler.NoRoom:
		return p.explainNoRoom(w.row.Request.User), promisedAt
	}
	if p.floor.Measuring {
		return "the network is being measured", promisedAt
	}
	return "", promisedAt
}

func (p *plan) explainNoRoom(user string) string {
	switch {
	case !slices.ContainsFunc(p.floor.Workers, func(worker state.Worker) bool { return worker.RunAs != "" }):
		return "no node is runnable: start the probes with --run-as"
	case slices.ContainsFunc(p.floor.Workers, func(worker state.Worker) bool { return worker.Resting }):
		return "there is no room without the nodes that cannot start jobs: see their warnings"
	case slices.ContainsFunc(p.floor.Workers, func(worker state.Worker) bool { return worker.RunAs != "" && !mayRun(worker, user) }):
		return "there is no room without the nodes that run jobs as the submitter, and its token names no Unix user (see huddle tokens create --user)"
	}
	return "the runnable nodes that are alive, less what is drained or reserved, have no room for it"
}

// Traffic returns what a job's ranks were seen to send.
func (s *Service) Traffic(ctx context.Context, caller client.Caller, id string) (client.JobTraffic, error) {
	row, _, err := s.find(ctx, id, caller.MaySee)
	if err != nil {
		return client.JobTraffic{}, err
	}
	flows, err := s.Store.JobTraffic(ctx, row.ID)
	return client.JobTraffic{Ranks: row.Answer.Ranks, Traffic: append([]client.Flow{}, flows...)}, store.Unavailable(err)
}

// Census is how many jobs there are now, with the totals.
type Census struct {
	Counts
	Queued, Running, Slots int
	// Pass is how long the latest scheduling pass took.
	Pass time.Duration
}

// Census counts the jobs.
func (s *Service) Census() Census {
	s.mu.Lock()
	defer s.mu.Unlock()
	plan := s.plan.Load()
	census := Census{Counts: s.Counts, Queued: len(s.jobs) - len(s.launched), Slots: len(plan.slots), Pass: plan.took}
	for _, j := range s.launched {
		if !j.stored.Answer.State.IsFinal() {
			census.Running++
		}
	}
	return census
}

// Matrix returns the gang matrix.
func (s *Service) Matrix(caller client.Caller) client.Matrix {
	plan, census := s.plan.Load(), s.Census()
	matrix := client.Matrix{Slice: s.Queue.Slice.String(), Nodes: []client.MatrixNode{}, Slots: []client.Slot{}, Queued: census.Queued, Running: census.Running}
	for number, node := range plan.floor.Pool.Fabric.Network().Nodes() {
		if plan.floor.Workers[number].RunAs != "" {
			matrix.Nodes = append(matrix.Nodes, client.MatrixNode{Name: node.Name, CPUs: node.CPUs})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, slot := range plan.slots {
		shown := client.Slot{Share: slot.Share}
		for i, id := range slices.Concat(slot.Jobs, slot.Guests) {
			if j := s.launched[int64(id)]; j != nil && j.stored.Launch != nil {
				shown.Jobs = append(shown.Jobs, slotJob(j.stored, caller, i >= len(slot.Jobs)))
			}
		}
		if shown.Jobs != nil {
			matrix.Slots = append(matrix.Slots, shown)
		}
	}
	return matrix
}

func slotJob(row *store.Job, caller client.Caller, guest bool) client.SlotJob {
	shown := client.SlotJob{ID: row.Answer.ID, Guest: guest, CPUs: map[string][]int{}}
	if caller.MaySee(row.Answer.Owner) {
		shown.Name = row.Answer.Name
	}
	for _, share := range row.Launch.Shares {
		shown.CPUs[share.Node] = share.CPUs
	}
	return shown
}
