package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
)

func (r *routes) addNetwork() {
	route(r, operation(http.MethodGet, "/v1/cluster", "get-cluster", "Get the network as a cluster file"),
		func(context.Context, *struct{}) (cluster.Cluster, error) { return r.State.Cluster(), nil })
	route(r, withBody[cluster.Cluster](r, operation(http.MethodPut, "/v1/cluster", "declare-cluster", "Replace the declarations, and get the network with them")),
		func(ctx context.Context, in *body[cluster.Cluster]) (cluster.Cluster, error) {
			declared, err := formats.Read(in.reader)
			if err != nil {
				return declared, cmp.Or[error](refusedBody(err), client.NewProblem(http.StatusUnprocessableEntity, "%v", err))
			}
			err = r.State.Declare(ctx, declared)
			return r.State.Cluster(), err
		})

	route(r, operation(http.MethodGet, "/v1/discovery", "get-discovery", "Get the progress of measuring"),
		func(context.Context, *struct{}) (client.Discovery, error) { return r.State.Discovery(), nil })
	route(r, withBody[client.DiscoverySettings](r, operation(http.MethodPut, "/v1/discovery", "set-probe-mode", "Choose which tests run")),
		func(ctx context.Context, in *body[client.DiscoverySettings]) (client.Discovery, error) {
			settings, _, err := in.decode()
			if err == nil {
				err = r.State.SetProbeMode(ctx, settings.Mode)
			}
			return r.State.Discovery(), err
		})
	route(r, operation(http.MethodPost, "/v1/discovery/restart", "rediscover", "Measure the whole network afresh"),
		func(context.Context, *struct{}) (client.Discovery, error) {
			r.State.Rediscover()
			return r.State.Discovery(), nil
		})
}
