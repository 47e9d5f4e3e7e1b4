package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// NodeState says whether a node can be given work.
type NodeState string

const (
	// Alive nodes are connected and were heard in the last 5 s.
	Alive NodeState = "alive"
	// Suspect nodes are neither alive nor down. They get no new work.
	Suspect NodeState = "suspect"
	// Down nodes have been disconnected and dead to gossip for 30 s.
	Down NodeState = "down"
	// Declared nodes are known from a cluster file and have no probe.
	Declared NodeState = "declared"
)

// Node is a node with its state and load.
type Node struct {
	Name       string            `json:"name"`
	ID         string            `json:"id,omitempty" doc:"The identity of the node's probe."`
	State      NodeState         `json:"state" enum:"alive,suspect,down,declared"`
	Draining   bool              `json:"draining" doc:"A draining node gets no new work."`
	Runnable   bool              `json:"runnable" doc:"Whether the node's probe runs commands."`
	RunAs      string            `json:"run_as,omitempty" doc:"Who it runs them as: submitter, self or a user's name."`
	Enforces   []string          `json:"enforces,omitempty" doc:"What it holds jobs to, such as cpus and memory."`
	Shares     bool              `json:"shares,omitempty" doc:"Whether it has a folder for transfers."`
	Address    string            `json:"address,omitempty" doc:"On the network that jobs use."`
	Interface  string            `json:"interface,omitempty" doc:"The interface that is measured."`
	Switch     string            `json:"switch,omitempty" doc:"The switch that the node hangs off, in a tree."`
	CPUs       int               `json:"cpus"`
	FreeCPUs   int               `json:"free_cpus" doc:"Not held by a job or a reservation."`
	Memory     cluster.Bytes     `json:"memory"`
	FreeMemory cluster.Bytes     `json:"free_memory" doc:"Not held by a job or a reservation."`
	GPUs       int               `json:"gpus"`
	FreeGPUs   int               `json:"free_gpus" doc:"Not held by a job or a reservation."`
	Arch       string            `json:"arch,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	Usage      *Usage            `json:"usage,omitempty" doc:"The latest sample."`
	LastSeen   time.Time         `json:"last_seen,omitzero"`
	Warnings   []string          `json:"warnings,omitempty"`
}

// Usage is what a probe measured on its node.
type Usage struct {
	BusyCPUs   float64              `json:"busy_cpus" doc:"How many of the node's cpus are in use."`
	Load       float64              `json:"load" doc:"The host's one-minute load average."`
	UsedMemory cluster.Bytes        `json:"used_memory"`
	Traffic    cluster.Mbps         `json:"traffic_mbps" doc:"The busier direction of the interface, without Huddle's own tests."`
	Latency    cluster.Microseconds `json:"latency_us,omitempty" doc:"The probe's latest one-way latency to any peer."`
	Bandwidth  cluster.Mbps         `json:"bandwidth_mbps,omitempty" doc:"The rate of the probe's latest test, which may have shared a link on purpose."`
}

// NodeList is one page of nodes.
type NodeList struct {
	Nodes []Node `json:"nodes"`
	Next  string `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// Nodes returns every node.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	return allPages(ctx, c, "/v1/nodes", func(page NodeList) ([]Node, string) { return page.Nodes, page.Next })
}

// Node returns one node.
func (c *Client) Node(ctx context.Context, name string) (Node, error) {
	return call[Node](ctx, c, http.MethodGet, nodePath(name), nil)
}

// Drain keeps new work off a node.
func (c *Client) Drain(ctx context.Context, name string) (Node, error) {
	return call[Node](ctx, c, http.MethodPost, nodePath(name)+"/drain", nil)
}

// Resume undoes Drain.
func (c *Client) Resume(ctx context.Context, name string) (Node, error) {
	return call[Node](ctx, c, http.MethodPost, nodePath(name)+"/resume", nil)
}

// Forget removes a node whose probe has stopped, or a declared one.
func (c *Client) Forget(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, nodePath(name), nil, nil)
}

// RevokeNode shuts a node's certificate out for good, and forgets the node.
func (c *Client) RevokeNode(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodPost, nodePath(name)+"/revoke", nil, nil)
}

func nodePath(name string) string { return "/v1/nodes/" + url.PathEscape(name) }
