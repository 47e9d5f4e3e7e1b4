package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

type sentRequest struct {
	client.PlacementRequest
	Traffic sentFlows `json:"traffic"`
}

// sentFlows can tell a flow's missing field from a zero.
type sentFlows []struct {
	Src      *int32 `json:"src"`
	Dst      *int32 `json:"dst"`
	Bytes    *int64 `json:"bytes"`
	Messages *int64 `json:"messages"`
}

func (sent sentFlows) whole() ([]client.Flow, error) {
	flows := make([]client.Flow, len(sent))
	for i, flow := range sent {
		if missing := slices.Index([]bool{flow.Src == nil, flow.Dst == nil, flow.Bytes == nil}, true); missing >= 0 {
			return nil, client.Invalid(fmt.Sprintf("traffic[%d].%s", i, []string{"src", "dst", "bytes"}[missing]), errors.New("is missing"))
		}
		flows[i] = client.Flow{Src: *flow.Src, Dst: *flow.Dst, Bytes: *flow.Bytes, Messages: flow.Messages}
	}
	return flows, nil
}

type placeInput struct {
	body[sentRequest]
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key and body gets the first reservation, for as long as that lives."`
}

type identified struct {
	ID string `path:"id"`
}

type renewInput struct {
	body[client.Renewal]
	ID string `path:"id"`
}

func (r *routes) addPlacements() {
	route(r, withBody[client.PlacementRequest](r, forRole(client.Read, operation(http.MethodPost, "/v1/placements", "place", "Place a job, and reserve its resources if asked"))), r.place)
	route(r, operation(http.MethodGet, "/v1/placements", "list-reservations", "List the reservations"),
		func(ctx context.Context, in *Page) (client.PlacementList, error) {
			return r.State.Reservations(callerOf(ctx), in.Cursor, in.Limit), nil
		})
	route(r, operation(http.MethodGet, "/v1/placements/{id}", "get-reservation", "Get a reservation"),
		func(ctx context.Context, in *identified) (client.Placement, error) {
			return r.State.Reservation(callerOf(ctx), in.ID)
		})
	silentRoute(r, forRole(client.Submit, operation(http.MethodDelete, "/v1/placements/{id}", "release-reservation", "Release a reservation")),
		func(ctx context.Context, in *identified) error { return r.State.Release(callerOf(ctx), in.ID) })
	route(r, withBody[client.Renewal](r, forRole(client.Submit, operation(http.MethodPost, "/v1/placements/{id}/renew", "renew-reservation", "Renew a reservation"))), r.renew)
	route(r, operation(http.MethodGet, "/v1/patterns", "list-patterns", "List the traffic patterns"),
		func(context.Context, *struct{}) (list client.PatternList, _ error) {
			for _, pattern := range traffic.Patterns() {
				list.Patterns = append(list.Patterns, client.Pattern{Name: pattern.Name, Example: pattern.Example, Summary: pattern.Summary})
			}
			return list, nil
		})
}

func (r *routes) place(ctx context.Context, in *placeInput) (client.Placement, error) {
	sent, raw, err := in.decode()
	if err == nil {
		sent.PlacementRequest.Traffic, err = sent.Traffic.whole()
	}
	if err != nil {
		return client.Placement{}, err
	}
	if err := placer.RefuseHopeless(r.State.Fabric(), sent.PlacementRequest); err != nil {
		return client.Placement{}, err
	}
	done, err := r.load.awaitPlanning(ctx)
	if err != nil {
		return client.Placement{}, err
	}
	defer done()
	job, err := placer.Parse(sent.PlacementRequest, nil)
	if err != nil {
		return client.Placement{}, err
	}
	caller := callerOf(ctx)
	if job.Reserve > 0 && !caller.Role.Includes(client.Submit) {
		return client.Placement{}, forbidden(caller, client.Submit)
	}
	return r.State.Place(ctx, job, caller, repeatOf(ctx, in.IdempotencyKey, raw))
}

func (r *routes) renew(ctx context.Context, in *renewInput) (client.Placement, error) {
	renewal, _, err := in.decode()
	if err != nil {
		return client.Placement{}, err
	}
	term, err := placer.ParseReserve(renewal.Reserve)
	if err != nil {
		return client.Placement{}, err
	}
	return r.State.Renew(ctx, callerOf(ctx), in.ID, term)
}
