//go:build linux

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

type call struct {
	method, path, body string
	status             int
}

// withoutDatabase is what each call gets while the database is away.
var withoutDatabase = []call{
	{http.MethodGet, "/healthz", "", http.StatusOK},
	{http.MethodGet, "/v1/nodes", "", http.StatusOK},
	{http.MethodGet, "/v1/cluster", "", http.StatusOK},
	{http.MethodGet, "/v1/matrix", "", http.StatusOK},
	{http.MethodGet, "/metrics", "", http.StatusOK},
	{http.MethodPost, "/v1/placements", `{"ranks":2,"pattern":"ring"}`, http.StatusOK},
	{http.MethodGet, "/readyz", "", http.StatusServiceUnavailable},
	{http.MethodPost, "/v1/placements", `{"ranks":1,"reserve":"1h"}`, http.StatusServiceUnavailable},
	{http.MethodPost, "/v1/jobs", `{"command":["true"],"name":"refused"}`, http.StatusServiceUnavailable},
	{http.MethodGet, "/v1/jobs", "", http.StatusServiceUnavailable},
	{http.MethodGet, "/v1/history/events", "", http.StatusServiceUnavailable},
	{http.MethodPost, "/v1/tokens", `{"name":"late","role":"read"}`, http.StatusServiceUnavailable},
}

// Outage has the slowest answer to the calls that were made as the database went, and to those after them.
type Outage struct {
	First, Later time.Duration
	// Back is from the database's return until the cluster is whole.
	Back time.Duration
	// Growth is that of the leader's memory in the flood.
	Growth cluster.Bytes
}

// TakeDatabaseAway checks what each server answers meanwhile, before and after a flood of so many large submissions,
// and that no refusal leaves anything behind.
func (c *Cluster) TakeDatabaseAway(kind Kind, flood int) (outage Outage, err error) {
	undo, err := Fault{Kind: kind, Target: c.Database}.Inflict()
	if err != nil {
		return outage, err
	}
	outage.First, err = c.callAll()
	if err == nil {
		outage.Growth, err = c.flood(flood)
	}
	if err == nil {
		outage.Later, err = c.callAll()
	}
	if err := errors.Join(err, undo()); err != nil {
		return outage, err
	}
	if outage.Back, err = timeUntil(time.Now(), c.Whole); err != nil {
		return outage, err
	}
	return outage, lab.Await(Patience, func() error {
		left, err := c.SQL(`SELECT (SELECT count(*) FROM reservations) + (SELECT count(*) FROM jobs WHERE answer->>'name' = 'refused')`)
		if err == nil && left != "0" {
			return fmt.Errorf("%s refused jobs or reservations are stored", left)
		}
		return err
	})
}

// FloodBytes is the size of each submission in a flood.
const FloodBytes = 64 << 10

func (c *Cluster) flood(submissions int) (growth cluster.Bytes, err error) {
	leader, _ := c.Leader()
	large := call{http.MethodPost, "/v1/jobs", `{"name":"refused","command":["echo","` + strings.Repeat("x", FloodBytes) + `"]}`, http.StatusServiceUnavailable}
	before := leader.Memory()
	for sent := 0; sent < submissions && err == nil; sent++ {
		err = large.check(leader)
	}
	return max(0, leader.Memory()-before), err
}

func (c call) check(d *Daemon) error {
	return d.Ask(Patience, c.method, c.path, c.body, func(response *http.Response) error {
		if response.StatusCode != c.status {
			return fmt.Errorf("%v answered %s %s with %s, not %d: %w", d, c.method, c.path, response.Status, c.status, Success(response))
		}
		return nil
	})
}

func (c *Cluster) callAll() (slowest time.Duration, err error) {
	var callers errgroup.Group
	began := time.Now()
	for _, d := range c.Servers {
		for _, asked := range withoutDatabase {
			callers.Go(func() error { return asked.check(d) })
		}
	}
	err = callers.Wait()
	return time.Since(began), err
}
