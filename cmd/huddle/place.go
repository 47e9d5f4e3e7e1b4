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
	"github.com/huddle-sched/huddle/internal/launch"
	"github.com/huddle-sched/huddle/placement/traffic"
)

func describePatterns() string {
	var patterns strings.Builder
	for _, pattern := range traffic.Patterns() {
		fmt.Fprintf(&patterns, "\n  %-10s %s\n  %-10s as in %s", pattern.Name, pattern.Summary, "", pattern.Example)
	}
	return patterns.String()
}

func placeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "place",
		Short: "Choose nodes for a job, and the order of its ranks on them",
		Long:  "Choose nodes for a job, and the order of its ranks on them.\n\nPatterns:" + describePatterns(),
		Example: `  huddle place --pattern allreduce --ranks 16
  huddle place --traffic traffic.csv --reserve 10m -o hosts > hosts.txt
  huddle place --pattern training:tp=8,dp=4 --ranks-per-node 8 -o torchrun
  huddle place --cluster cluster.json --pattern halo3d:4x4x2`,
		Args: cobra.NoArgs,
	}
	var job jobFlags
	flags, output := cmd.Flags(), placementOutputFlags(cmd)
	job.register(flags)
	file := flags.String("cluster", "", "place on this cluster file instead of asking the server")
	flags.StringVar(&job.request.Reserve, "reserve", "", "hold the resources for this long, such as 10m")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		if *file != "" && job.request.Reserve != "" {
			return badInput{errors.New("--reserve needs a server to hold the resources: leave out --cluster")}
		}
		matrix, err := job.load()
		if err != nil {
			return err
		}
		place, network, err := findPlacer(cmd.Context(), *file, !output.isJSON())
		var answer client.Placement
		if err == nil {
			answer, err = place.InShape(cmd.Context(), output.launchFormat().Shape, job.request, matrix)
		}
		if problem, ok := errors.AsType[*client.Problem](err); ok && output.isJSON() {
			return errors.Join(err, printJSON(problem))
		} else if err != nil {
			return err
		}
		return output.print(answer, network)
	})
	return cmd
}

// findPlacer returns the placer for a cluster file, or else the server's.
func findPlacer(ctx context.Context, file string, withNetwork bool) (_ launch.Placer, c cluster.Cluster, err error) {
	if file != "" {
		network, err := readCluster(file)
		if err != nil {
			return nil, c, err
		}
		return launch.OnNetwork(network), network.Cluster(), nil
	}
	api, err := connect()
	if err == nil && withNetwork {
		c, err = api.Cluster(ctx)
	}
	return launch.OnServer(api), c, err
}

func readCluster(file string) (*cluster.Network, error) {
	network, err := formats.ReadFile(file)
	if err != nil {
		return nil, badInput{err}
	}
	return network, nil
}
