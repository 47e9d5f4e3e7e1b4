//go:build linux

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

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
}

// TakeDatabaseAway checks what each server answers meanwhile, so many times over, and that no refusal leaves anything behind.
func (c *Cluster) TakeDatabaseAway(kind Kind, rounds int) (outage Outage, err error) {
	undo, err := Fault{Kind: kind, Target: c.Database}.Inflict()
	if err != nil {
		return outage, err
	}
	outage.First, err = c.callAll()
	for round := 0; round < rounds && err == nil; round++ {
		var slowest time.Duration
		slowest, err = c.callAll()
		outage.Later = max(outage.Later, slowest)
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

func (c *Cluster) callAll() (slowest time.Duration, err error) {
	var callers sync.WaitGroup
	var mu sync.Mutex
	began := time.Now()
	for _, d := range c.Servers {
		for _, asked := range withoutDatabase {
			callers.Go(func() {
				failure := d.Ask(Patience, asked.method, asked.path, asked.body, func(response *http.Response) error {
					if response.StatusCode != asked.status {
						return fmt.Errorf("%v answered %s %s with %s, not %d: %w", d, asked.method, asked.path, response.Status, asked.status, Success(response))
					}
					return nil
				})
				mu.Lock()
				defer mu.Unlock()
				err = errors.Join(err, failure)
			})
		}
	}
	callers.Wait()
	return time.Since(began), err
}
