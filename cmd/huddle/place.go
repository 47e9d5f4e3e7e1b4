package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

// jobFlags describe a job.
type jobFlags struct {
	request          client.PlacementRequest
	trafficFiles     []string
	include, exclude []string
}

func (j *jobFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&j.trafficFiles, "traffic", nil, "a CSV of src,dst,bytes,messages, a square matrix, or Open MPI's monitoring files")
	flags.StringVar(&j.request.Pattern, "pattern", "", "a traffic pattern, from the list above")
	flags.IntVar(&j.request.Ranks, "ranks", 0, "how many ranks (default: from the traffic or the pattern's grid)")
	flags.IntVar(&j.request.RanksPerNode, "ranks-per-node", 0, "exactly this many ranks on each node used")
	flags.BoolVar(&j.request.Contiguous, "contiguous", false, "keep each node's ranks consecutive")
	flags.IntVar(&j.request.CPUsPerRank, "cpus-per-rank", 1, "CPUs for each rank")
	flags.StringVar(&j.request.MemoryPerRank, "memory-per-rank", "", "memory for each rank, such as 2GiB")
	flags.IntVar(&j.request.GPUsPerRank, "gpus-per-rank", 0, "GPUs for each rank")
	flags.StringSliceVar(&j.request.Selector, "selector", nil, "a label test that nodes must pass: k=v, k!=v, k or !k")
	flags.StringArrayVar(&j.include, "include", nil, "the only nodes to use, such as n1,n2 or n[1-8]")
	flags.StringArrayVar(&j.exclude, "exclude", nil, "nodes not to use")
	flags.StringVar(&j.request.OneSwitch, "one-switch", "", "require, or prefer, that the job stays under one switch")
	flags.StringVar(&j.request.Objective, "objective", string(placement.Time), "the cost to minimise: time or total")
	flags.StringVar(&j.request.Budget, "budget", "", "wall time to search, such as 1s (default: a fixed amount of work)")
	flags.Uint64Var(&j.request.Seed, "seed", 0, "the same input and seed give the same answer")
}

// load completes the request, and returns the traffic of its files, if it has any.
func (j *jobFlags) load() (matrix *traffic.Matrix, err error) {
	if j.request.Include, err = expandHosts(j.include); err != nil {
		return nil, err
	}
	if j.request.Exclude, err = expandHosts(j.exclude); err != nil || len(j.trafficFiles) == 0 {
		return nil, err
	}
	if matrix, err = traffic.ReadFile(j.trafficFiles...); err != nil {
		return nil, badInput{err}
	}
	return matrix, nil
}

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
