package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/internal/wait"
)

// ProbeMode says which tests the server hands out.
type ProbeMode string

// The probing modes.
const (
	ProbeFull        ProbeMode = "full"
	ProbeLatencyOnly ProbeMode = "latency-only"
	ProbePaused      ProbeMode = "paused"
)

// Check refuses an unknown mode.
func (m ProbeMode) Check() error {
	if m != ProbeFull && m != ProbeLatencyOnly && m != ProbePaused {
		return fmt.Errorf("%q is none of full, latency-only and paused", m)
	}
	return nil
}

// Discovery says how far the measuring of the network has got.
type Discovery struct {
	Mode           ProbeMode     `json:"mode" enum:"full,latency-only,paused"`
	Joined         int           `json:"joined" doc:"Nodes that are alive."`
	Discovered     int           `json:"discovered" doc:"Those of them whose place in the network is known."`
	Step           string        `json:"step,omitempty" doc:"What is being measured now."`
	SentBytes      cluster.Bytes `json:"sent_bytes" doc:"Sent by bandwidth tests since the server started."`
	SkippedTests   int           `json:"skipped_tests" doc:"Flows not sent, since the server started, because a node had spent its budget."`
	DroppedSamples int           `json:"dropped_samples" doc:"Reports dropped, since the server started, for a bad signature, an impossible figure or a full queue."`
	Contradictions []string      `json:"contradictions" doc:"Where the measurements disagree with what was declared."`
}

// DiscoverySettings changes how the server measures.
type DiscoverySettings struct {
	Mode ProbeMode `json:"mode" enum:"full,latency-only,paused"`
}

// Cluster returns the network as the server now believes it.
func (c *Client) Cluster(ctx context.Context) (cluster.Cluster, error) {
	return call[cluster.Cluster](ctx, c, http.MethodGet, "/v1/cluster", nil)
}

// Declare replaces the declarations, and returns the network with them.
func (c *Client) Declare(ctx context.Context, declared cluster.Cluster) (cluster.Cluster, error) {
	return call[cluster.Cluster](ctx, c, http.MethodPut, "/v1/cluster", declared)
}

// Discovery returns the progress of measuring.
func (c *Client) Discovery(ctx context.Context) (Discovery, error) {
	return call[Discovery](ctx, c, http.MethodGet, "/v1/discovery", nil)
}

// SetProbeMode changes which tests run. The mode outlasts a restart.
func (c *Client) SetProbeMode(ctx context.Context, mode ProbeMode) (Discovery, error) {
	return call[Discovery](ctx, c, http.MethodPut, "/v1/discovery", DiscoverySettings{Mode: mode})
}

// Rediscover makes the server measure the whole network afresh.
func (c *Client) Rediscover(ctx context.Context) (Discovery, error) {
	return call[Discovery](ctx, c, http.MethodPost, "/v1/discovery/restart", nil)
}

// isFinal reports whether a server answered, and would answer the same again.
func isFinal(err error) bool {
	problem, answered := errors.AsType[*Problem](err)
	return errors.Is(err, token.ErrWrongCluster) || (answered && problem.Status < http.StatusInternalServerError)
}

const discoveryPoll = 50 * time.Millisecond

// AwaitDiscovery waits until at least nodes nodes are discovered. While time
// remains it also waits for any others that have joined. progress sees each poll.
func (c *Client) AwaitDiscovery(ctx context.Context, nodes int, patience time.Duration, progress func(Discovery)) error {
	deadline := time.Now().Add(patience)
	for {
		status, err := c.Discovery(ctx)
		late := time.Now().After(deadline)
		switch {
		case err != nil && (late || isFinal(err)):
			return err
		case err != nil: // The server may still be starting.
		case status.Discovered >= nodes && (late || status.Discovered == status.Joined):
			return nil
		case late:
			return fmt.Errorf("after %v, %d nodes have joined and %d are discovered, of the %d awaited (probing: %s)",
				patience, status.Joined, status.Discovered, nodes, status.Mode)
		default:
			progress(status)
		}
		if !wait.For(ctx, discoveryPoll) {
			return ctx.Err()
		}
	}
}
