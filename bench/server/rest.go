//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

const (
	ranks       = 64
	variants    = 2000
	connections = 8
)

// benchREST sends requests that all differ, first one at a time and then from several connections.
func benchREST(ctx context.Context, d *subject) error {
	network, networkErr := formats.ReadFile(*clusterFile)
	flows, flowsErr := traffic.ReadFile(*trafficFile)
	if err := errors.Join(networkErr, flowsErr); err != nil {
		return fmt.Errorf("rest needs -cluster and -traffic: %w", err)
	}
	if _, err := d.API.Declare(ctx, network.Cluster()); err != nil {
		return err
	}
	random, nodes := rand.New(rand.NewPCG(1, 1)), network.Nodes()
	pattern := func() client.PlacementRequest {
		name := []string{"ring", "allreduce", "alltoall", "halo2d", "halo3d"}[random.IntN(5)]
		return client.PlacementRequest{Ranks: ranks, Pattern: fmt.Sprintf("%s:size=%dKiB", name, 1+random.IntN(4096))}
	}
	harness.Header(fmt.Sprintf("%d ranks on %d nodes, with a budget of 0s", ranks, len(nodes)), "request", "median", "99th percentile", "a second")
	for _, kind := range []struct {
		name string
		draw func() client.PlacementRequest
	}{
		{"a pattern", pattern},
		{fmt.Sprintf("%d flows", len(flows.Flows)), func() client.PlacementRequest { return placer.WithTraffic(client.PlacementRequest{}, flows) }},
		{"a pattern, reserved", func() client.PlacementRequest {
			request := pattern()
			request.Reserve = "10ms"
			return request
		}},
	} {
		bodies := make([][]byte, variants)
		for i := range bodies {
			request := kind.draw()
			request.Budget, request.Seed, request.Exclude = "0s", random.Uint64(), []string{nodes[random.IntN(len(nodes))].Name}
			bodies[i], _ = json.Marshal(request)
		}
		alone, aloneErr := d.post(ctx, bodies, 1)
		together, togetherErr := d.post(ctx, bodies, connections)
		if err := errors.Join(aloneErr, togetherErr); err != nil {
			return err
		}
		harness.Row(kind.name, milliseconds(alone[len(alone)/2]), milliseconds(alone[len(alone)*99/100]), fmt.Sprintf("%.0f", float64(len(together))/restSpan().Seconds()))
	}
	return runSlurm(ctx)
}

func runSlurm(ctx context.Context) error {
	if *slurmScript == "" {
		return nil
	}
	fmt.Println()
	slurm := exec.CommandContext(ctx, "bash", *slurmScript)
	slurm.Stdout, slurm.Stderr = os.Stdout, os.Stderr
	return slurm.Run()
}

func restSpan() time.Duration { return cmp.Or(*span, 3*time.Second) }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// post returns the sorted times of all the requests that the connections made.
func (d *subject) post(ctx context.Context, bodies [][]byte, connections int) ([]time.Duration, error) {
	times, deadline := make([][]time.Duration, connections), time.Now().Add(restSpan())
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	var group errgroup.Group
	for c := range times {
		group.Go(func() error {
			for i := c; time.Now().Before(deadline); i += connections {
				began := time.Now()
				if err := d.postOne(ctx, web, bodies[i%len(bodies)]); err != nil {
					return err
				}
				times[c] = append(times[c], time.Since(began))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Sorted(slices.Values(slices.Concat(times...))), err
}

func (d *subject) postOne(ctx context.Context, web *http.Client, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL+"/v1/placements", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.AdminToken)
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return client.ReadAnswer(response, nil)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
