package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

func (r *routes) addMetrics() {
	scrape := operation(http.MethodGet, "/metrics", "get-metrics", "Get the metrics, for Prometheus")
	scrape.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"text/plain": {}}}}
	huma.Register(r.api, secured(scrape), func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(response huma.Context) {
			request, w := humachi.Unwrap(response)
			r.metrics.ServeHTTP(w, request)
		}}, nil
	})
}
