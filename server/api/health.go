package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/huddle-sched/huddle/client"
)

const readyPatience = 2 * time.Second

type health struct {
	Status string `json:"status" enum:"ok"`
}

type healthAnswer struct {
	Epoch int64 `header:"Huddle-Epoch" doc:"Set by the server that leads."`
	Body  health
}

func (r *routes) addHealth() {
	huma.Register(r.api, operation(http.MethodGet, "/healthz", "health", "Whether the server runs"),
		func(context.Context, *struct{}) (*healthAnswer, error) {
			return &healthAnswer{r.Epoch, health{"ok"}}, nil
		})
	route(r, operation(http.MethodGet, "/readyz", "readiness", "Whether a server leads and reaches the database"),
		func(ctx context.Context, _ *struct{}) (health, error) {
			ctx, cancel := context.WithTimeout(ctx, readyPatience)
			defer cancel()
			if r.Ready(ctx) != nil {
				return health{}, client.NewProblem(http.StatusServiceUnavailable, "the database does not answer")
			}
			return health{"ok"}, nil
		})
}
