package main

import (
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/cluster/infer/latency/planted"
)

func printTimes(out io.Writer) {
	const peers, fewNodes = 16, 1024
	fmt.Fprintln(out, "CPU time\tnodes\tsamples\tshape\tFit\tChoose\tone Estimate")
	row := func(name string, network planted.Network, samples []latency.Sample) {
		var model *latency.Model
		fit := cpuTime(func() { model = latency.Fit(network.Nodes, samples) })
		choose := cpuTime(func() { latency.Choose(model, nil, perNode, 0) })
		estimates := cpuTime(func() {
			for a := range fewNodes {
				for b := range a {
					model.Estimate(a, b)
				}
			}
		})
		fmt.Fprintf(out, "%s\t%d\t%d\t%v\t%d ms\t%d ms\t%d ns\n", name, network.Nodes, len(samples), model.Shape,
			fit.Milliseconds(), choose.Milliseconds(), estimates.Nanoseconds()/(fewNodes*(fewNodes-1)/2))
	}
	for _, scale := range []int{1, 5} {
		flat := planted.Usual(fewNodes * scale).Plant(0)
		tree := planted.Usual(4*scale, 8, 32).Plant(0)
		globe := planted.Globe(fewNodes*scale, fewNodes*scale/3, 0)
		row("flat, settled", flat, flat.Discover(nil, perNode, 0).Samples)
		row("tree, settled", tree, tree.Discover(nil, perNode, 0).Samples)
		row("globe, 16 peers", globe, globe.Measure(globe.RandomPairs(peers, 0)))
		if scale == 1 {
			row("globe, 32 peers", globe, globe.Measure(globe.RandomPairs(2*peers, 0)))
			row("tree, all pairs", tree, tree.Measure(tree.RandomPairs(fewNodes, 0)))
			row("globe, all pairs", globe, globe.Measure(globe.RandomPairs(fewNodes, 0)))
		}
	}
}

// cpuTime is the user and system time that the process spends on work, the garbage collector's included.
func cpuTime(work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			panic(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return used() - before
}
