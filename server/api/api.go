// Package api serves the REST routes, the dashboard, and the routes that probes use.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/access"
	"github.com/huddle-sched/huddle/server/authority"
	"github.com/huddle-sched/huddle/server/jobs"
	"github.com/huddle-sched/huddle/server/metrics"
	"github.com/huddle-sched/huddle/server/simulations"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/transfers"
	"github.com/huddle-sched/huddle/web"
)

// Config is what the routes work with.
type Config struct {
	// Epoch is this leader's.
	Epoch       int64
	State       *state.State
	Jobs        *jobs.Service
	Transfers   *transfers.Service
	Simulations *simulations.Service
	Authority   *authority.Authority
	Keyring     *access.Keyring
	// Rotated is told of a token that has replaced another.
	Rotated func(context.Context, client.Token) error
	// Welcome is sent to each probe that is admitted.
	Welcome func() protocol.Welcome
	// Ready reports why the server cannot do all of its work, if so.
	Ready func(context.Context) error
	Log   *slog.Logger
}

type routes struct {
	Config
	api     huma.API
	load    *load
	metrics *metrics.Metrics
}

func init() { huma.NewError = newProblem }

// New returns the handler of every route, for as long as this server leads, which ctx says.
func New(ctx context.Context, config Config) http.Handler {
	router := chi.NewRouter()
	r := &routes{Config: config, load: newLoad(), metrics: metrics.New(config.State, config.Jobs, config.Ready)}
	router.Use(until(ctx), r.guard)
	router.NotFound(func(w http.ResponseWriter, request *http.Request) {
		writeProblem(w, client.NewProblem(http.StatusNotFound, "there is no route %s: see /openapi.json", request.URL.Path))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, request *http.Request) {
		writeProblem(w, client.NewProblem(http.StatusMethodNotAllowed, "%s does not take %s: see /openapi.json", request.URL.Path, request.Method))
	})

	description := huma.DefaultConfig("Huddle", "1")
	description.DocsPath, description.SchemasPath, description.CreateHooks = "", "", nil
	description.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	description.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	r.api = humachi.New(router, description)
	r.api.UseMiddleware(authorize, r.limit)
	r.addHealth()
	r.addMetrics()
	r.addNodes()
	r.addNetwork()
	r.addPlacements()
	r.addLaunchFiles()
	r.addJobs()
	r.addJobStreams()
	r.addTransfers()
	r.addSimulations()
	r.addHistory()
	r.addAudit()
	r.addTokens()
	r.addSession()

	router.Post(protocol.EnrolPath, r.enrol)
	router.Get(protocol.ConnectPath, r.connect)
	router.Post(protocol.OutputPath, r.takeOutput)
	router.Get(protocol.InputPath, r.giveInput)
	router.Get("/", web.Handler().ServeHTTP)
	router.Get(web.AssetsPath+"*", web.Handler().ServeHTTP)
	return router
}

// schemaName keeps a cluster file's node apart from the node of /v1/nodes.
func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[cluster.Node]() {
		return "ClusterNode"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

// answer is a response with a JSON body.
type answer[T any] struct{ Body T }

// route registers a handler whose result is the response's body.
func route[In, Out any](r *routes, operation huma.Operation, handle func(context.Context, *In) (Out, error)) {
	// The library would read a body that it knows of, so it is told only afterwards.
	takes := operation.RequestBody
	operation.RequestBody = nil
	huma.Register(r.api, secured(operation), func(ctx context.Context, in *In) (*answer[Out], error) {
		out, err := handle(ctx, in)
		if err == nil {
			r.audit(ctx, &operation, out)
		}
		return &answer[Out]{out}, r.explain(ctx, err)
	})
	if path := r.api.OpenAPI().Paths[operation.Path]; takes != nil {
		map[string]*huma.Operation{http.MethodPost: path.Post, http.MethodPut: path.Put}[operation.Method].RequestBody = takes
	}
}

// silentRoute registers a handler that answers 204.
func silentRoute[In any](r *routes, operation huma.Operation, handle func(context.Context, *In) error) {
	huma.Register(r.api, secured(operation), func(ctx context.Context, in *In) (*struct{}, error) {
		err := handle(ctx, in)
		if err == nil {
			r.audit(ctx, &operation, nil)
		}
		return nil, r.explain(ctx, err)
	})
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}

// creating makes an operation answer 201.
func creating(operation huma.Operation) huma.Operation {
	operation.DefaultStatus = http.StatusCreated
	return operation
}

// Page is the query of a list. The library finds its fields in other inputs only if it is exported.
type Page struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The next of the last answer."`
}
