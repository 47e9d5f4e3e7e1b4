package main

import (
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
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
