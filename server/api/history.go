package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/placer"
)

const (
	longestSpan = 366 * 24 * time.Hour
	// heartbeat shows a stream's reader that it is open, and the server that the reader is there.
	heartbeat = 15 * time.Second
)

type subscriptionKey struct{}

type historyInput struct {
	Name  string `path:"name"`
	Since string `query:"since" default:"1h" doc:"How far back, such as 30m or 48h."`
}

func historyRoute[Point any](r *routes, path, id, summary string, read func(context.Context, string, time.Duration) (client.History[Point], error)) {
	route(r, operation(http.MethodGet, path, id, summary), func(ctx context.Context, in *historyInput) (client.History[Point], error) {
		span, err := placer.ParseDuration("since", in.Since, time.Second, longestSpan)
		if err != nil {
			return client.History[Point]{}, err
		}
		return read(ctx, in.Name, span)
	})
}

func (r *routes) addHistory() {
	historyRoute(r, "/v1/history/nodes/{name}", "node-history", "Get a node's usage over time", r.State.NodeHistory)
	historyRoute(r, "/v1/history/links/{name}", "link-history", "Get the figures of a node's or a switch's uplink over time", r.State.LinkHistory)
	route(r, operation(http.MethodGet, "/v1/history/events", "list-events", "List past events, newest first"),
		func(ctx context.Context, in *Page) (client.EventList, error) {
			return r.State.Events(ctx, in.Cursor, in.Limit)
		})
	events := streaming(operation(http.MethodGet, "/v1/events", "stream-events", "Follow the events as they happen"))
	// The library sends the headers first, and a caller that has them must miss nothing.
	events.Middlewares = append(events.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		next(huma.WithValue(ctx, subscriptionKey{}, r.State.Subscribe(ctx.Context())))
	})
	sse.Register(r.api, secured(events), map[string]any{"message": client.Event{}, "discovery": client.Discovery{}, "changed": client.Changed{}}, r.streamEvents)
}

func (r *routes) streamEvents(ctx context.Context, _ *struct{}, send sse.Sender) {
	events, ticker := ctx.Value(subscriptionKey{}).(<-chan any), time.NewTicker(heartbeat)
	defer ticker.Stop()
	for err := send.Data(r.State.Discovery()); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			err = send.Data(r.State.Discovery())
		case event, open := <-events:
			if !open {
				return
			}
			err = send.Data(event)
		}
	}
}
