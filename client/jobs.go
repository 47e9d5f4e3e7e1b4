package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// JobState is where a job is in its life.
type JobState string

// A job is Queued, then Running, and ends in one of the other three.
const (
	Queued    JobState = "queued"
	Running   JobState = "running"
	Succeeded JobState = "succeeded"
	Failed    JobState = "failed"
	Cancelled JobState = "cancelled"
)

// IsFinal reports whether the job has ended.
func (s JobState) IsFinal() bool { return s != Queued && s != Running }

// Now returns the time as jobs and simulations are dated.
func Now() time.Time { return time.Now().UTC().Round(time.Millisecond) }

// JobRequest is a job to run. With no ranks, pattern or traffic it has one rank.
type JobRequest struct {
	PlacementRequest
	Command    []string    `json:"command"`
	Name       string      `json:"name,omitempty" doc:"The program's name when left out. Traffic is learned by owner, name and ranks."`
	TimeLimit  string      `json:"time_limit,omitempty" doc:"Such as 2h. It counts only the job's own turns."`
	Priority   int         `json:"priority,omitempty" doc:"Higher goes first. Only an admin may go above 0."`
	Chdir      string      `json:"chdir,omitempty" doc:"The user's home when left out."`
	Env        Environment `json:"env,omitempty" doc:"Shown to no one, and deleted when the job ends."`
	Cosched    string      `json:"cosched,omitempty" doc:"How jobs on one CPU take turns; gang when left out."`
	MPI        bool        `json:"mpi,omitempty" doc:"The command is an Open MPI program."`
	Exclusive  bool        `json:"exclusive,omitempty" doc:"Never share the job's CPUs."`
	OutputFile string      `json:"output_file,omitempty" doc:"Write the output here, on each node. %j is the job, %r the rank and %n the node."`
	Umask      string      `json:"umask,omitempty" doc:"In octal, such as 027. The probe's when left out."`
	Stdin      bool        `json:"stdin,omitempty" doc:"Rank 0 reads what is sent to /v1/jobs/{id}/input."`
	Detach     *bool       `json:"detach,omitempty" doc:"With false, no output is dropped before a reader with attach=true has had it."`
}

// Job is a job as it stands.
type Job struct {
	ID       string   `json:"id"`
	State    JobState `json:"state" enum:"queued,running,succeeded,failed,cancelled"`
	Reason   string   `json:"reason,omitempty" doc:"Why the job waits, or why it ended."`
	ExitCode *int     `json:"exit_code,omitempty"`

	Name      string   `json:"name"`
	Owner     string   `json:"owner" doc:"The name of the token that submitted it."`
	Command   []string `json:"command,omitempty" doc:"Shown only to its owner and to admins."`
	Ranks     int      `json:"ranks"`
	Priority  int      `json:"priority"`
	TimeLimit string   `json:"time_limit,omitempty"`
	Cosched   string   `json:"cosched"`
	MPI       bool     `json:"mpi,omitempty"`
	Exclusive bool     `json:"exclusive,omitempty"`

	SubmittedAt time.Time `json:"submitted_at"`
	PromisedAt  time.Time `json:"promised_at,omitzero" doc:"For the head of the queue: when the time limits of others make room for it."`
	StartedAt   time.Time `json:"started_at,omitzero"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
	Ran         float64   `json:"ran,omitempty" doc:"Seconds of its own turns that an ended job had."`

	PerRank Resources     `json:"per_rank" doc:"A memory of 0 stands for the default share."`
	Hosts   []string      `json:"hosts,omitempty" doc:"The node of each rank."`
	Placed  *JobPlacement `json:"placed,omitempty"`
}

// JobPlacement says how well a job was placed.
type JobPlacement struct {
	By       string  `json:"by" enum:"pattern,traffic,learned,nothing" doc:"Where its traffic came from."`
	Cost     Cost    `json:"cost"`
	Baseline Cost    `json:"baseline"`
	Gain     float64 `json:"gain"`
}

// JobList is one page of jobs, newest first.
type JobList struct {
	Jobs []Job  `json:"jobs"`
	Next string `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// JobTraffic is what a job's ranks were seen to send each other.
type JobTraffic struct {
	Ranks   int    `json:"ranks"`
	Traffic []Flow `json:"traffic"`
}

// Matrix is the gang matrix: slots by nodes.
type Matrix struct {
	Slice   string       `json:"slice" doc:"How long one turn lasts."`
	Nodes   []MatrixNode `json:"nodes" doc:"The nodes that run jobs."`
	Slots   []Slot       `json:"slots"`
	Queued  int          `json:"queued" doc:"How many jobs wait."`
	Running int          `json:"running"`
}

// MatrixNode is a column of the matrix.
type MatrixNode struct {
	Name string `json:"name"`
	CPUs int    `json:"cpus"`
}

// Slot is a row of the matrix: jobs that run at the same time.
type Slot struct {
	Share float64   `json:"share" doc:"The part of the time that it gets, from 0 to 1."`
	Jobs  []SlotJob `json:"jobs"`
}

// SlotJob is a job in a slot.
type SlotJob struct {
	ID    string           `json:"id"`
	Name  string           `json:"name,omitempty" doc:"Left out for another submitter's job."`
	Guest bool             `json:"guest,omitempty" doc:"The job belongs to another slot, and runs here too because its CPUs are idle."`
	CPUs  map[string][]int `json:"cpus" doc:"By node."`
}

// Submit queues a job. When it could never fit, the error is a *Problem with a Refusal.
func (c *Client) Submit(ctx context.Context, request JobRequest) (Job, error) {
	return call[Job](ctx, c, http.MethodPost, "/v1/jobs", request)
}

// Jobs returns a page of the jobs that are "queued", "running" or "ended", or with an empty state, of all.
func (c *Client) Jobs(ctx context.Context, state, cursor string, limit int) (JobList, error) {
	query := url.Values{"cursor": {cursor}, "limit": {fmt.Sprint(limit)}}
	if state != "" {
		query.Set("state", state)
	}
	return call[JobList](ctx, c, http.MethodGet, "/v1/jobs?"+query.Encode(), nil)
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	return call[Job](ctx, c, http.MethodGet, jobPath(id), nil)
}

// Cancel ends a job. A running one is still running, and says that it is stopping, until its processes are gone.
func (c *Client) Cancel(ctx context.Context, id string) (Job, error) {
	return call[Job](ctx, c, http.MethodDelete, jobPath(id), nil)
}

// Abandon is Cancel, through any loss of the server, of which it tells lost.
func (c *Client) Abandon(ctx context.Context, id string, lost func()) error {
	return persist(ctx, func() error {
		_, err := c.Cancel(ctx, id)
		if mayPass(err) {
			lost()
		}
		return err
	})
}

// JobTraffic returns what an ended job's ranks were seen to send each other.
func (c *Client) JobTraffic(ctx context.Context, id string) (JobTraffic, error) {
	return call[JobTraffic](ctx, c, http.MethodGet, jobPath(id)+"/traffic", nil)
}

// Matrix returns the gang matrix.
func (c *Client) Matrix(ctx context.Context) (Matrix, error) {
	return call[Matrix](ctx, c, http.MethodGet, "/v1/matrix", nil)
}

func jobPath(id string) string { return "/v1/jobs/" + url.PathEscape(id) }
