//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	changePatience = 3 * time.Minute
	// jobRanks fit in one rack.
	jobRanks = 4
	slowdown = 4
)

var changeTable = &table{
	"A change to a host or rack that placement was using, made just after discovery: the longest wait for the next check.",
	[]string{"Until the event", "Until placement follows", "Event", "False events"},
}

// change is something done to the lab, and what Huddle should make of it.
type change struct {
	apply         func() error
	kind, subject string
	// followed fails until placement has taken the change into account.
	followed func() error
}

// stage is a discovered lab, with the first host of a small ring's placement.
type stage struct {
	*lab.Server
	switches map[string]string
	host     string
}

func afterChange(plan func(context.Context, stage) (change, error)) func(context.Context, bench, int) ([]string, error) {
	return func(ctx context.Context, b bench, seed int) (cells []string, err error) {
		err = b.WithDiscovered(b.plain(seed), func(s *lab.Server) error {
			found, foundErr := s.API.Cluster(ctx)
			ring, ringErr := placeRing(ctx, s, jobRanks)
			if err := errors.Join(foundErr, ringErr); err != nil {
				return err
			}
			c, err := plan(ctx, stage{s, lab.Switches(found), ring[0]})
			if err == nil {
				cells, err = c.measure(ctx, s)
			}
			return err
		})
		return cells, err
	}
}

func (c change) measure(ctx context.Context, s *lab.Server) ([]string, error) {
	start := time.Now()
	if err := c.apply(); err != nil {
		return nil, err
	}
	const never = "not within the limit"
	announced, followed, message := never, never, "-"
	var events []client.Event
	expected := func(event client.Event) bool { return event.Kind == c.kind && event.Subject == c.subject }
	err := lab.Await(changePatience, func() (err error) {
		if followed == never {
			if err = c.followed(); err == nil {
				followed = since(start)
			}
		}
		var listErr error
		events, listErr = s.Events(ctx)
		at := slices.IndexFunc(events, expected)
		if at < 0 {
			return errors.Join(err, listErr, fmt.Errorf("no %s of %s", c.kind, c.subject))
		}
		if announced == never {
			announced, message = since(start), events[at].Message
		}
		return err
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return []string{announced, followed, message, alarms(slices.DeleteFunc(events, expected))}, nil
}

// alarms lists the events that say that a node is lost or that the network has changed.
func alarms(events []client.Event) string {
	var messages []string
	for _, event := range slices.Backward(events) {
		if event.Kind != "node_alive" && event.Kind != "node_suspect" {
			messages = append(messages, event.Message)
		}
	}
	if len(messages) == 0 {
		return "none"
	}
	return strings.Join(messages, "; ")
}

func placeRing(ctx context.Context, s *lab.Server, ranks int) ([]string, error) {
	placed, err := s.API.Place(ctx, client.PlacementRequest{Pattern: "ring", Ranks: ranks})
	return placed.Hosts, err
}

// avoids checks that a ring of so many ranks gets none of these hosts.
func (s stage) avoids(ctx context.Context, ranks int, hosts ...string) func() error {
	return func() error {
		ring, err := placeRing(ctx, s.Server, ranks)
		if slices.ContainsFunc(ring, func(host string) bool { return slices.Contains(hosts, host) }) {
			return fmt.Errorf("the ring %v still uses one of %v", ring, hosts)
		}
		return err
	}
}

func (s stage) slow(link string) func() error {
	return func() error { return s.Shape(link, s.Rate(link)/slowdown) }
}

func slowHost(ctx context.Context, s stage) (change, error) {
	return change{s.slow(s.host), "link_degraded", s.host, s.avoids(ctx, jobRanks, s.host)}, nil
}

// slowUplink takes a ring that needs two racks, since one that fits under a slow uplink need not move.
func slowUplink(ctx context.Context, s stage) (change, error) {
	ranks := 2 * len(s.Hosts) / largeRacks
	ring, err := placeRing(ctx, s.Server, ranks)
	if err != nil {
		return change{}, err
	}
	rack := s.Rack(ring[0])
	members := slices.DeleteFunc(slices.Clone(s.Hosts), func(host string) bool { return s.Rack(host) != rack })
	return change{s.slow(rack), "link_degraded", s.switches[ring[0]], s.avoids(ctx, ranks, members...)}, nil
}

// moveHost is followed when that host alone has another switch, and a ring over all hosts enters each rack once.
func moveHost(ctx context.Context, s stage) (change, error) {
	neighbour := s.Hosts[slices.IndexFunc(s.Hosts, func(host string) bool { return s.Rack(host) != s.Rack(s.host) })]
	s.switches[s.host] = s.switches[neighbour]
	return change{func() error { return s.Move(s.host, s.Rack(neighbour)) }, "node_moved", s.host, func() error {
		found, err := s.API.Cluster(ctx)
		if now := lab.Switches(found); err != nil || !maps.Equal(now, s.switches) {
			return errors.Join(err, fmt.Errorf("the switches are %v, not %v", now, s.switches))
		}
		ring, err := placeRing(ctx, s.Server, len(s.Hosts))
		if err == nil && s.Crossings(ring) != largeRacks {
			return fmt.Errorf("the ring %v crosses racks %d times", ring, s.Crossings(ring))
		}
		return err
	}}, nil
}

// refuses checks that a job gets no placement when it may use only the stage's host.
func (s stage) refuses(ctx context.Context) func() error {
	return func() error {
		_, err := s.API.Place(ctx, client.PlacementRequest{Ranks: 1, Include: []string{s.host}})
		if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Refusal != nil {
			return nil
		}
		return errors.Join(err, fmt.Errorf("%s is not refused", s.host))
	}
}

func killProbe(ctx context.Context, s stage) (change, error) {
	return change{s.Probes[s.host].Kill, "node_suspect", s.host, s.refuses(ctx)}, nil
}

func cutHost(ctx context.Context, s stage) (change, error) {
	return change{func() error { return s.Cut(s.host) }, "node_suspect", s.host, s.refuses(ctx)}, nil
}
