//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/internal/emunet"
)

const rackSize = 25

var quiet = slog.New(slog.DiscardHandler)

func racksOf(nodes int, host, uplink cluster.Mbps) cluster.Cluster {
	return emunet.Racks(slices.Repeat([]int{rackSize}, max(1, nodes/rackSize)), host, uplink, 1)
}

// benchProbes runs real probes in this process. Their links are slow, so that two cores can carry all their tests.
func benchProbes(ctx context.Context, d *subject) error {
	planted := racksOf(cmp.Or(*nodes, 500), 20, 20)
	links, err := emunet.New(planted)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	probes, ctx := errgroup.WithContext(ctx)
	began := d.usage()
	for _, node := range planted.Nodes {
		probes.Go(func() error {
			return demo.RunProbe(ctx, d.JoinToken, node, links, filepath.Join(d.Dir, node.Name), quiet)
		})
	}
	err = d.reportCost(ctx, fmt.Sprintf("%d real probes", len(planted.Nodes)), planted, began)
	stop()
	return errors.Join(probes.Wait(), err)
}
