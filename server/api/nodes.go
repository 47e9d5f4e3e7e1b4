package api

import (
	"context"
	"net/http"

	"github.com/huddle-sched/huddle/client"
)

type named struct {
	Name string `path:"name"`
}

func (r *routes) addNodes() {
	route(r, operation(http.MethodGet, "/v1/checkup", "check-nodes", "Try every probe's clock and ports"),
		func(ctx context.Context, _ *struct{}) (client.Checkup, error) {
			done, err := r.load.awaitPlanning(ctx)
			if err != nil {
				return client.Checkup{}, err
			}
			defer done()
			return r.State.Checkup(ctx), nil
		})
	silentRoute(r, operation(http.MethodPost, "/v1/nodes/{name}/revoke", "revoke-node", "Revoke a node's certificate, and forget the node"),
		func(ctx context.Context, in *named) error { return r.State.Revoke(ctx, in.Name) })
	route(r, operation(http.MethodGet, "/v1/nodes", "list-nodes", "List the nodes, their state and load"),
		func(_ context.Context, in *Page) (client.NodeList, error) {
			return r.State.Nodes(in.Cursor, in.Limit), nil
		})
	route(r, operation(http.MethodGet, "/v1/nodes/{name}", "get-node", "Get a node"),
		func(_ context.Context, in *named) (client.Node, error) { return r.State.Node(in.Name) })
	route(r, operation(http.MethodPost, "/v1/nodes/{name}/drain", "drain-node", "Keep new work off a node"),
		func(ctx context.Context, in *named) (client.Node, error) {
			return r.State.SetDraining(ctx, in.Name, true)
		})
	route(r, operation(http.MethodPost, "/v1/nodes/{name}/resume", "resume-node", "Let a drained node take work again"),
		func(ctx context.Context, in *named) (client.Node, error) {
			return r.State.SetDraining(ctx, in.Name, false)
		})
	silentRoute(r, operation(http.MethodDelete, "/v1/nodes/{name}", "forget-node", "Forget a node that is not alive"),
		func(ctx context.Context, in *named) error { return r.State.Forget(ctx, in.Name) })
}
