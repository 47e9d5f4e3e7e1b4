//go:build linux

package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
)

const (
	// Patience is far beyond what healing should take, since the machine may be busy.
	Patience    = 90 * time.Second
	plainURL    = "http://127.0.0.1:7700"
	askPatience = 500 * time.Millisecond
)

// NodesAlive fails unless every node is alive and runnable.
func (c *Cluster) NodesAlive() error {
	nodes, err := c.API.Nodes(context.Background())
	return cmp.Or(err, c.allAlive(nodes))
}

func (c *Cluster) allAlive(nodes []client.Node) error {
	nodes = slices.DeleteFunc(nodes, func(node client.Node) bool { return node.State != client.Alive || !node.Runnable })
	if len(nodes) < len(c.Probes) {
		return fmt.Errorf("%d of %d nodes are alive", len(nodes), len(c.Probes))
	}
	return nil
}

// Whole fails unless every server answers, just one of them leads, and every node is alive and knows of them all.
func (c *Cluster) Whole() error {
	var problems []error
	leaders := 0
	for _, d := range c.Servers {
		if problems = append(problems, d.Ready()); d.Epoch() > 0 {
			leaders++
		}
		for _, probe := range c.Probes {
			if identity, _ := os.ReadFile(probe.Disk("identity.json")); !strings.Contains(string(identity), c.Address(d.Host)+":") {
				problems = append(problems, fmt.Errorf("%v does not know of %v", probe, d))
			}
		}
	}
	if leaders != 1 {
		problems = append(problems, fmt.Errorf("%d servers lead", leaders))
	}
	return errors.Join(append(problems, c.NodesAlive())...)
}

// Leader returns the server that claims the highest epoch, and that epoch. With none, it is the first, and zero.
func (c *Cluster) Leader() (*Daemon, int64) {
	epochs := make([]int64, len(c.Servers))
	var askers sync.WaitGroup
	for i, d := range c.Servers {
		askers.Go(func() { epochs[i] = d.Epoch() })
	}
	askers.Wait()
	highest := slices.Max(epochs)
	return c.Servers[slices.Index(epochs, highest)], highest
}

// Ask calls a server's plain port from its own host, once, as the admin.
func (d *Daemon) Ask(patience time.Duration, method, path, body string, read func(*http.Response) error) error {
	request, err := http.NewRequest(method, plainURL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.cluster.token.Encode())
	request.Close = true
	caller := d.cluster.HTTPClient(d.Host, nil)
	caller.Timeout = patience
	response, err := caller.Do(request)
	if err != nil {
		return fmt.Errorf("%v: %w", d, err)
	}
	defer response.Body.Close()
	return read(response)
}

// Success is for Ask, where only the status matters.
func Success(response *http.Response) error { return client.ReadAnswer(response, nil) }

// Ready fails unless a server, or the leader through it, reaches the database.
func (d *Daemon) Ready() error { return d.Ask(Patience, http.MethodGet, "/readyz", "", Success) }

// Epoch is zero unless a server says promptly that it leads.
func (d *Daemon) Epoch() (epoch int64) {
	_ = d.Ask(askPatience, http.MethodGet, "/healthz", "", func(response *http.Response) (err error) {
		epoch, err = strconv.ParseInt(response.Header.Get("Huddle-Epoch"), 10, 64)
		return err
	})
	return epoch
}
