package client

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Event is a change that an operator may care about.
type Event struct {
	At      time.Time `json:"at"`
	Kind    string    `json:"kind" doc:"Such as node_down or link_degraded."`
	Subject string    `json:"subject" doc:"The node or switch concerned. A link is named after its lower end."`
	Message string    `json:"message"`
}

// EventList is one page of events, newest first.
type EventList struct {
	Events []Event `json:"events"`
	Next   string  `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// Changed tells the readers of /v1/events to fetch a list again.
type Changed struct {
	What string `json:"what" enum:"jobs,transfers,simulations"`
}

// Change is a line of the audit trail.
type Change struct {
	At      time.Time `json:"at"`
	Caller  string    `json:"caller" doc:"The name of the token."`
	Action  string    `json:"action" doc:"The operation's id, such as drain-node."`
	Subject string    `json:"subject" doc:"The name or id of what was changed."`
}

// ChangeList is one page of the audit trail, newest first.
type ChangeList struct {
	Changes []Change `json:"changes"`
	Next    string   `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// NodePoint is a node's mean usage over one step.
type NodePoint struct {
	At         time.Time     `json:"at"`
	BusyCPUs   float64       `json:"busy_cpus"`
	Load       float64       `json:"load"`
	UsedMemory cluster.Bytes `json:"used_memory"`
	Traffic    cluster.Mbps  `json:"traffic_mbps"`
}

// LinkPoint is a link's mean figures over one step.
type LinkPoint struct {
	At        time.Time            `json:"at"`
	Latency   cluster.Microseconds `json:"latency_us"`
	Bandwidth cluster.Mbps         `json:"bandwidth_mbps"`
}

// History is a series of points, oldest first.
type History[Point any] struct {
	Step   string  `json:"step" doc:"The time that one point covers. Longer spans come in longer steps."`
	Points []Point `json:"points"`
}

// Events returns the latest events, newest first.
func (c *Client) Events(ctx context.Context) ([]Event, error) {
	page, err := call[EventList](ctx, c, http.MethodGet, "/v1/history/events", nil)
	return page.Events, err
}

// Watch passes on what happens from now on, until ctx ends or the server is lost.
// kind is "message" for an Event, "changed" for Changed and "discovery" for Discovery, and data is its JSON.
func (c *Client) Watch(ctx context.Context, each func(kind string, data []byte)) error {
	return c.stream(ctx, "/v1/events", func(body io.Reader) error {
		lines := bufio.NewReader(body)
		for kind := "message"; ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return err
			}
			switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
			case "event":
				kind = value
			case "data":
				each(kind, []byte(value))
				kind = "message"
			}
		}
	})
}

// Changes returns the latest of the audit trail, newest first.
func (c *Client) Changes(ctx context.Context) ([]Change, error) {
	page, err := call[ChangeList](ctx, c, http.MethodGet, "/v1/history/audit?limit=1000", nil)
	return page.Changes, err
}

// NodeHistory returns a node's usage over the last span.
func (c *Client) NodeHistory(ctx context.Context, name string, span time.Duration) (History[NodePoint], error) {
	return call[History[NodePoint]](ctx, c, http.MethodGet, historyPath("nodes", name, span), nil)
}

// LinkHistory returns the figures of a node's or switch's uplink over the last span.
func (c *Client) LinkHistory(ctx context.Context, name string, span time.Duration) (History[LinkPoint], error) {
	return call[History[LinkPoint]](ctx, c, http.MethodGet, historyPath("links", name, span), nil)
}

func historyPath(series, name string, span time.Duration) string {
	return "/v1/history/" + series + "/" + url.PathEscape(name) + "?since=" + url.QueryEscape(span.String())
}
