package main

import (
	"fmt"
	"io"

	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/cluster/infer/latency/planted"
)

const (
	draws = 3
	// perNode is a budget that lets every tree here settle.
	perNode = 32
)

// score is the mean over the draws.
type score struct {
	median, high, share float64
	shape               latency.Shape
}

func (s *score) add(network planted.Network, samples []latency.Sample, counted func(a, b int) bool) {
	model := latency.Fit(network.Nodes, samples)
	median, high := network.Errors(model, samples, counted)
	s.median, s.high, s.shape = s.median+median/draws, s.high+high/draws, model.Shape
	s.share += shareOfPairs(network, len(samples)) / draws
}

func (s score) String() string { return fmt.Sprintf("%.1f / %.1f", s.median, s.high) }

func shareOfPairs(network planted.Network, pairs int) float64 {
	return 200 * float64(pairs) / float64(network.Nodes*(network.Nodes-1))
}

func printErrors(out io.Writer, matrices []matrix) {
	fmt.Fprintln(out, "Error on unmeasured pairs, median / 90th percentile in %, mean of", draws, "draws")
	fmt.Fprintln(out, "matrix\tpeers\tpairs\tshape\trandom\tchosen")
	for _, m := range matrices {
		for _, peers := range []int{8, 16, 32} {
			var random, chosen score
			for seed := range uint64(draws) {
				pairs := m.RandomPairs(peers, seed)
				random.add(m.Network, m.Measure(pairs), nil)
				// The budget is whole pairs for each node, so the last wave is cut to match.
				samples := m.Discover(nil, (len(pairs)+m.Nodes-1)/m.Nodes, seed).Samples
				chosen.add(m.Network, samples[:min(len(samples), len(pairs))], nil)
			}
			fmt.Fprintf(out, "%s\t%d\t%.1f %%\t%v\t%v\t%v\n", m.name, peers, random.share, random.shape, random, chosen)
		}
	}
}

func printTreeErrors(out io.Writer, tree planted.Network) {
	fmt.Fprintln(out, "tree-1024\tpairs\tshape\tall pairs\tinside racks")
	row := func(name string, measure func(seed uint64) []latency.Sample) {
		var all, inside score
		for seed := range uint64(draws) {
			samples := measure(seed)
			all.add(tree, samples, nil)
			inside.add(tree, samples, func(a, b int) bool { return tree.Racks[a] == tree.Racks[b] })
		}
		fmt.Fprintf(out, "%s\t%.1f %%\t%v\t%v\t%v\n", name, all.share, all.shape, all, inside)
	}
	row("chosen", func(seed uint64) []latency.Sample { return tree.Discover(nil, perNode, seed).Samples })
	for _, peers := range []int{8, 16, 24, 32} {
		row(fmt.Sprint(peers, " random peers"), func(seed uint64) []latency.Sample { return tree.Measure(tree.RandomPairs(peers, seed)) })
	}
}

func printRacks(out io.Writer, file planted.Network) {
	const runs = 10
	fmt.Fprintln(out, "Discovery of racks, over", runs, "runs")
	fmt.Fprintln(out, "tree\truns all exact\tracks exact\tmean pairs\tmost pairs\tmost waves")
	row := func(name string, plant func(seed uint64) planted.Network) {
		var exactRuns, exactRacks, allRacks, waves int
		var mean, most float64
		for seed := range uint64(runs) {
			network := plant(seed)
			found := network.Discover(nil, perNode, seed)
			exact, racks := network.ExactRacks(found.Model)
			if exact == racks {
				exactRuns++
			}
			share := shareOfPairs(network, len(found.Samples))
			exactRacks, allRacks, waves = exactRacks+exact, allRacks+racks, max(waves, len(found.Waves))
			mean, most = mean+share/runs, max(most, share)
		}
		fmt.Fprintf(out, "%s\t%d\t%d of %d\t%.2f %%\t%.2f %%\t%d\n", name, exactRuns, exactRacks, allRacks, mean, most, waves)
	}
	row("tree-1024", func(uint64) planted.Network { return file })
	for _, variant := range planted.Variants() {
		row(variant.Name, variant.Plant)
	}
}
