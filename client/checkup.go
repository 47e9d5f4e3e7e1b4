package client

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Checkup is what the server finds when it tries each probe.
type Checkup struct {
	Date  time.Time   `json:"date" doc:"By the server's clock, as it answers."`
	Nodes []NodeCheck `json:"nodes"`
}

// NodeCheck is one probe's part of a Checkup. Only Name is set for one that does not answer.
type NodeCheck struct {
	Name        string  `json:"name"`
	Answers     bool    `json:"answers"`
	ClockSkew   float64 `json:"clock_skew" doc:"Seconds by which its date is ahead of the server's."`
	Gossips     bool    `json:"gossips" doc:"Whether its samples come by gossip."`
	TestAddress string  `json:"test_address,omitempty"`
	// TriedBy are the peers that tried its test port, and MissedBy those of them that got no answer.
	TriedBy  []string `json:"tried_by,omitempty"`
	MissedBy []string `json:"missed_by,omitempty"`
}

// Checkup has the server try every probe's clock and ports.
func (c *Client) Checkup(ctx context.Context) (Checkup, error) {
	return call[Checkup](ctx, c, http.MethodGet, "/v1/checkup", nil)
}

// Healthy returns nil if a server runs.
func (c *Client) Healthy(ctx context.Context) error {
	return c.do(ctx, http.MethodGet, "/healthz", nil, nil)
}

// Ready returns nil if a server leads and reaches the database.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, http.MethodGet, "/readyz", nil, nil)
}

// Metrics copies the metrics, as Prometheus reads them, to w.
func (c *Client) Metrics(ctx context.Context, w io.Writer) error {
	return c.stream(ctx, "/metrics", func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	})
}
