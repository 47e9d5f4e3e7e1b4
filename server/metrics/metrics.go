// Package metrics shows the server's state to Prometheus.
//
// The figures are read at each scrape, so a node that is forgotten leaves no series behind.
// There are series for each node and each link of a tree, and none for pairs of nodes or for jobs.
package metrics

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/huddle-sched/huddle/server/jobs"
	"github.com/huddle-sched/huddle/server/state"
)

// Metrics serves /metrics.
type Metrics struct {
	http.Handler
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// New returns the metrics of a leader. ready says whether its database answers.
func New(live *state.State, queue *jobs.Service, ready func(context.Context) error) *Metrics {
	m := &Metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "huddle_requests_total", Help: "REST calls answered."}, []string{"operation", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "huddle_request_duration_seconds", Help: "Time to answer a REST call that is not a stream.",
			Buckets: prometheus.ExponentialBuckets(0.001, 10, 5)}, []string{"operation"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, m.durations, collector{live, queue, ready},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

// Answered counts a call.
func (m *Metrics) Answered(operation string, status int, took time.Duration) {
	m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(operation).Observe(took.Seconds())
}
