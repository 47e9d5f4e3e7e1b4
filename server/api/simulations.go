package api

import (
	"context"
	"io"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/simulations"
)

type simulateInput struct {
	body[client.SimulationRequest]
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key and body gets the first simulation, for as long as that is kept."`
}

func (r *routes) addSimulations() {
	submit := forRole(client.Submit, operation(http.MethodPost, "/v1/simulations", "simulate", "Start a simulation in the background"))
	submit.DefaultStatus = http.StatusAccepted
	route(r, withBody[client.SimulationRequest](r, submit), r.simulate)
	route(r, operation(http.MethodGet, "/v1/simulations", "list-simulations", "List the simulations, newest first"),
		func(ctx context.Context, in *Page) (client.SimulationList, error) {
			return r.Simulations.List(callerOf(ctx), in.Cursor, in.Limit), nil
		})
	route(r, operation(http.MethodGet, "/v1/simulations/{id}", "get-simulation", "Get a simulation's progress or report"),
		func(ctx context.Context, in *identified) (client.Simulation, error) {
			return r.Simulations.Get(ctx, callerOf(ctx), in.ID)
		})
	route(r, forRole(client.Submit, operation(http.MethodDelete, "/v1/simulations/{id}", "cancel-simulation", "Cancel a simulation")),
		func(ctx context.Context, in *identified) (client.Simulation, error) {
			return r.Simulations.Cancel(callerOf(ctx), in.ID)
		})
}

func (r *routes) simulate(ctx context.Context, in *simulateInput) (client.Simulation, error) {
	in.reader = http.MaxBytesReader(nil, io.NopCloser(in.reader), simulations.MaxRequestBytes)
	request, raw, err := in.decode()
	if err != nil {
		return client.Simulation{}, err
	}
	return r.Simulations.Submit(ctx, callerOf(ctx), request, repeatOf(ctx, in.IdempotencyKey, raw))
}
