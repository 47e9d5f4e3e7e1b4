package store

import (
	"context"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// Job is a job's row, less its bulky parts.
type Job struct {
	ID int64
	// Version rises with each change, so that a commit that lands late undoes nothing.
	Version int
	Answer  client.Job
	// Launch is nil until the job is placed.
	Launch  *Launch
	Request Request
}

// Request is a job as it was asked for, less its Payload.
type Request struct {
	client.JobRequest
	// User is the Unix user that the submitter's token named.
	User string `json:"user,omitempty"`
}

// Payload is what is needed only to start a job.
type Payload struct {
	Env         client.Environment `json:"env,omitempty"`
	Traffic     []client.Flow      `json:"traffic,omitempty"`
	TrafficText string             `json:"traffic_text,omitempty"`
}

// Launch is where a job runs, and how far its nodes have been told to go.
type Launch struct {
	ID         string         `json:"id"`
	Phase      protocol.Phase `json:"phase"`
	Slot       int            `json:"slot"`
	Shares     []Share        `json:"shares"`
	ShareOf    []int          `json:"share_of"`
	Loads      []LinkLoad     `json:"loads,omitempty"`
	MasterPort int            `json:"master_port,omitempty"`
	// Outcome is set once the nodes are told to end the job. It becomes the job's when they have.
	Outcome Outcome `json:"outcome,omitzero"`
}

// Share is what a launch holds on one node.
type Share struct {
	Node    string        `json:"node"`
	NodeID  string        `json:"node_id"`
	Address string        `json:"address"`
	CPUs    []int         `json:"cpus"`
	GPUs    []int         `json:"gpus,omitempty"`
	Memory  cluster.Bytes `json:"memory"`
	// Clean says that nothing is left on the node. Output is then how much it has for the server.
	Clean  bool  `json:"clean,omitempty"`
	Output int64 `json:"output,omitempty"`
}

// Outcome is how a job ends.
type Outcome struct {
	State    client.JobState `json:"state"`
	Reason   string          `json:"reason,omitempty"`
	ExitCode *int            `json:"exit_code,omitempty"`
}

// Stage is the coarse state by which jobs are listed.
type Stage string

// The stages. The empty one stands for all.
const (
	Queued  Stage = "queued"
	Running Stage = "running"
	Ended   Stage = "ended"
)

// Idempotency identifies a request that may be repeated. Both are hashes, or nil.
type Idempotency struct {
	Key, Request []byte
}

// AddJob stores a queued job. payload may be nil.
func AddJob(j Job, payload *Payload, standing int64, repeat Idempotency) Write {
	return write(`INSERT INTO jobs (id, owner, stage, standing, answer, request, payload, idempotency_key, request_hash) VALUES ($1, $2, 'queued', $3, $4, $5, $6, $7, $8)`,
		j.ID, j.Answer.Owner, standing, j.Answer, j.Request, payload, repeat.Key, repeat.Request)
}

// UpdateJob stores a job's progress. One that has ended loses its payload and its input.
func UpdateJob(j Job, live bool) Write {
	stage := Stage(j.Answer.State)
	if j.Answer.State.IsFinal() {
		stage = Ended
	}
	return write(`
		WITH input AS (DELETE FROM job_streams WHERE job = $1 AND input AND $3 = 'ended')
		UPDATE jobs SET version = $2, stage = $3, live = $4, answer = $5, launch = $6, payload = CASE WHEN $3 <> 'ended' THEN payload END
		WHERE id = $1 AND version < $2`, j.ID, j.Version, stage, live, j.Answer, j.Launch)
}

// DeleteJob removes a job whose submission was not acknowledged.
func DeleteJob(id int64) Write { return write(`DELETE FROM jobs WHERE id = $1`, id) }

const selectJobs = `SELECT id, version, answer, launch, request FROM jobs `

// LiveJobs returns the jobs that are queued or hold something, oldest first, and the highest id of any job.
func (s *Store) LiveJobs(ctx context.Context) (jobs []Job, lastID int64, err error) {
	if err = s.pool.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM jobs`).Scan(&lastID); err == nil {
		jobs, err = list[Job](ctx, s, selectJobs+`WHERE live ORDER BY id`)
	}
	return jobs, lastID, err
}

// Job returns one job, or nil.
func (s *Store) Job(ctx context.Context, id int64) (*Job, error) {
	return find[Job](ctx, s, selectJobs+`WHERE id = $1`, id)
}

// JobByKey returns the job that was submitted with an idempotency key, or nil, and the hash of that request.
func (s *Store) JobByKey(ctx context.Context, key []byte) (job *client.Job, requestHash []byte, err error) {
	row, err := find[struct {
		Answer      client.Job
		RequestHash []byte
	}](ctx, s, `SELECT answer, request_hash FROM jobs WHERE idempotency_key = $1`, key)
	if row == nil {
		return nil, nil, err
	}
	return &row.Answer, row.RequestHash, nil
}

// Payload returns what a job needs to start.
func (s *Store) Payload(ctx context.Context, id int64) (Payload, error) {
	row, err := find[struct{ Payload Payload }](ctx, s, `SELECT payload FROM jobs WHERE id = $1 AND payload IS NOT NULL`, id)
	if row == nil {
		return Payload{}, err
	}
	return row.Payload, nil
}

// listedInFull is the size past which a list leaves out a job's command and hosts, so that a page stays small.
const listedInFull = 64 << 10

// stageConditions spell the stage out, so that its index is used. A list may also ask for one way to end.
var stageConditions = map[Stage]string{
	"": "true", Queued: "stage = 'queued'", Running: "stage = 'running'", Ended: "stage = 'ended'",
	Stage(client.Succeeded): "stage = 'ended' AND answer->>'state' = 'succeeded'",
	Stage(client.Failed):    "stage = 'ended' AND answer->>'state' = 'failed'",
	Stage(client.Cancelled): "stage = 'ended' AND answer->>'state' = 'cancelled'",
}

// Jobs returns up to limit jobs numbered below before: the queued ones in their order, and any others newest first.
// An empty owner stands for all.
func (s *Store) Jobs(ctx context.Context, stage Stage, owner string, before int64, limit int) ([]Numbered[client.Job], error) {
	number, which := "id", stageConditions[stage]
	if stage == Queued {
		number = "standing"
	}
	return list[Numbered[client.Job]](ctx, s, `
		SELECT `+number+`, CASE WHEN length(answer::text) > $4 THEN (answer::jsonb - 'command' - 'hosts')::json ELSE answer END
		FROM jobs WHERE `+which+` AND $1 IN ('', owner) AND `+number+` < $2 ORDER BY 1 DESC LIMIT $3`, owner, before, limit, listedInFull)
}

// EndedJobs returns the ended jobs that were submitted since a time, oldest first.
func (s *Store) EndedJobs(ctx context.Context, since time.Time) (jobs []client.Job, err error) {
	rows, err := list[struct{ Answer client.Job }](ctx, s, `SELECT answer FROM jobs WHERE stage = 'ended' ORDER BY id`)
	for _, row := range rows {
		if !row.Answer.SubmittedAt.Before(since) {
			jobs = append(jobs, row.Answer)
		}
	}
	return jobs, err
}
