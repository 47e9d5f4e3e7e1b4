package api

import (
	"context"
	"net/http"

	"github.com/huddle-sched/huddle/client"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (r *routes) addHealth() {
	route(r, operation(http.MethodGet, "/healthz", "health", "Whether the server runs"),
		func(context.Context, *struct{}) (health, error) { return health{"ok"}, nil })
	route(r, operation(http.MethodGet, "/readyz", "readiness", "Whether the server leads and reaches its database"),
		func(ctx context.Context, _ *struct{}) (health, error) {
			if r.Ready(ctx) != nil {
				return health{}, client.NewProblem(http.StatusServiceUnavailable, "the database does not answer")
			}
			return health{"ok"}, nil
		})
}

// Starting answers for a server that does not lead yet.
func Starting(w http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/healthz" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
		return
	}
	w.Header().Set("Retry-After", "1")
	writeProblem(w, client.NewProblem(http.StatusServiceUnavailable, "the server is starting, or waits for another to give up the lead"))
}
