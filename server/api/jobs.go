package api

import (
	"context"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/store"
)

// sentJob reads its traffic as a placement's is read.
type sentJob struct {
	client.JobRequest
	Traffic sentFlows `json:"traffic"`
}

type submitInput struct {
	body[sentJob]
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key and body gets the first job, for as long as that is kept."`
}

type jobsInput struct {
	Page
	State string `query:"state" enum:"queued,running,ended,succeeded,failed,cancelled" doc:"Queued jobs come in their order, and any others newest first."`
}

func (r *routes) addJobs() {
	route(r, creating(withBody[client.JobRequest](r, forRole(client.Submit, operation(http.MethodPost, "/v1/jobs", "submit-job", "Queue a job")))), r.submit)
	route(r, operation(http.MethodGet, "/v1/jobs", "list-jobs", "List the jobs; a submitter sees only its own"),
		func(ctx context.Context, in *jobsInput) (client.JobList, error) {
			return r.Jobs.Jobs(ctx, callerOf(ctx), store.Stage(in.State), in.Cursor, in.Limit)
		})
	route(r, operation(http.MethodGet, "/v1/jobs/{id}", "get-job", "Get a job"),
		func(ctx context.Context, in *identified) (client.Job, error) {
			return r.Jobs.Job(ctx, callerOf(ctx), in.ID)
		})
	route(r, forRole(client.Submit, operation(http.MethodDelete, "/v1/jobs/{id}", "cancel-job", "Cancel a job")),
		func(ctx context.Context, in *identified) (client.Job, error) {
			return r.Jobs.Cancel(ctx, callerOf(ctx), in.ID)
		})
	route(r, operation(http.MethodGet, "/v1/jobs/{id}/traffic", "get-job-traffic", "Get what an ended job's ranks sent each other"),
		func(ctx context.Context, in *identified) (client.JobTraffic, error) {
			return r.Jobs.Traffic(ctx, callerOf(ctx), in.ID)
		})
	route(r, operation(http.MethodGet, "/v1/matrix", "get-matrix", "Get the gang matrix"),
		func(ctx context.Context, _ *struct{}) (client.Matrix, error) {
			return r.Jobs.Matrix(callerOf(ctx)), nil
		})
}

func (r *routes) submit(ctx context.Context, in *submitInput) (client.Job, error) {
	sent, raw, err := in.decode()
	if err == nil {
		sent.JobRequest.Traffic, err = sent.Traffic.whole()
	}
	if err != nil {
		return client.Job{}, err
	}
	if sent.Pattern != "" || sent.TrafficText != "" {
		if err := placer.RefuseHopeless(r.State.Fabric(), sent.PlacementRequest); err != nil {
			return client.Job{}, err
		}
		done, err := r.load.awaitPlanning(ctx)
		if err != nil {
			return client.Job{}, err
		}
		defer done()
	}
	return r.Jobs.Submit(ctx, sent.JobRequest, callerOf(ctx), repeatOf(ctx, in.IdempotencyKey, raw))
}
