package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

func placeCommand() *cobra.Command {
	var patterns strings.Builder
	for _, pattern := range traffic.Patterns() {
		fmt.Fprintf(&patterns, "\n  %-10s %s\n  %-10s as in %s", pattern.Name, pattern.Summary, "", pattern.Example)
	}
	cmd := &cobra.Command{
		Use:   "place",
		Short: "Choose nodes for a job, and the order of its ranks on them",
		Long:  "Choose nodes for a job, and the order of its ranks on them.\n\nPatterns:" + patterns.String(),
		Example: `  huddle place --pattern allreduce --ranks 16
  huddle place --traffic traffic.csv --reserve 10m -o hosts > hosts.txt
  huddle place --cluster cluster.json --pattern halo3d:4x4x2`,
		Args: cobra.NoArgs,
	}
	var job jobFlags
	flags, output := cmd.Flags(), outputFlag(cmd, "table", "hosts", "rankfile")
	job.register(flags)
	file := flags.String("cluster", "", "place on this cluster file instead of asking the server")
	flags.StringVar(&job.request.Reserve, "reserve", "", "hold the resources for this long, such as 10m")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		matrix, err := job.load()
		if err != nil {
			return err
		}
		var answer client.Placement
		var network cluster.Cluster
		if *file != "" {
			answer, network, err = placeOnFile(cmd.Context(), *file, job.request, matrix)
		} else {
			answer, network, err = placeOnServer(cmd.Context(), job.request, matrix, output.chosen == "table")
		}
		if problem, ok := errors.AsType[*client.Problem](err); ok && output.isJSON() {
			return errors.Join(err, printJSON(problem))
		} else if err != nil {
			return err
		}
		return printPlacement(answer, network, output)
	})
	return cmd
}

func placeOnFile(ctx context.Context, file string, request client.PlacementRequest, matrix *traffic.Matrix) (answer client.Placement, c cluster.Cluster, err error) {
	if request.Reserve != "" {
		return answer, c, badInput{errors.New("--reserve needs a server to hold the resources: leave out --cluster")}
	}
	job, err := placer.Parse(request, matrix)
	if err != nil {
		return answer, c, err
	}
	network, err := formats.ReadFile(file)
	if err != nil {
		return answer, c, badInput{err}
	}
	answer, _, err = placer.Place(ctx, placement.Pool{Fabric: placement.NewFabric(network)}, job)
	return answer, network.Cluster(), err
}

func placeOnServer(ctx context.Context, request client.PlacementRequest, matrix *traffic.Matrix, withNetwork bool) (answer client.Placement, c cluster.Cluster, err error) {
	api, err := connect()
	if err == nil && withNetwork {
		c, err = api.Cluster(ctx)
	}
	if err != nil {
		return answer, c, err
	}
	answer, err = api.Place(ctx, placer.WithTraffic(request, matrix))
	return answer, c, err
}
