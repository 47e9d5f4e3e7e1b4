//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/export"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/web/webtest"
)

func startUp(s *stage, _ int) (ways, error) {
	return ways{command: "--version", rest: func() error { return s.API.Ready(s.ctx) }, page: "overview"}, nil
}

func listNodes(s *stage, _ int) (ways, error) {
	return ways{command: "nodes", rest: func() error { return ignore(s.API.Nodes(s.ctx)) }, page: "nodes"}, nil
}

func readMetrics(s *stage, _ int) (ways, error) {
	return ways{rest: func() error { return s.API.Metrics(s.ctx, io.Discard) }}, s.fill()
}

func showNetwork(s *stage, _ int) (ways, error) {
	return ways{command: "network", rest: func() error { return ignore(s.API.Cluster(s.ctx)) }, page: "network"}, nil
}

func readNetwork(s *stage, _ int) (ways, error) {
	var text strings.Builder
	err := formats.Write(&text, s.tree)
	return ways{
		library: func() error {
			read, err := formats.Read(strings.NewReader(text.String()))
			return errors.Join(err, ignore(cluster.NewNetwork(read)), formats.Write(io.Discard, read))
		},
		command: "network --cluster cluster.json -o json",
		rest:    func() error { return ignore(s.API.Declare(s.ctx, s.tree)) },
	}, errors.Join(err, s.save("cluster.json", text.String()))
}

func exportAs(name string) func(*stage, int) (ways, error) {
	format := export.Formats()[slices.IndexFunc(export.Formats(), func(f export.Format) bool { return f.Name == name })]
	return func(s *stage, _ int) (ways, error) {
		network, err := cluster.NewNetwork(s.tree)
		return ways{command: "network -o " + name, library: func() error {
			top, err := export.Arrange(network, nil)
			if err != nil {
				return err
			}
			return ignore(format.Write(top))
		}}, err
	}
}

// estimateLatency completes a tree's round trips, of which a tenth are measured, with noise.
func estimateLatency(s *stage, pairs int) (ways, error) {
	const measured, noise = 0.1, 0.1
	nodes, random := int(math.Sqrt(float64(pairs))), s.random()
	planted, err := cluster.NewNetwork(webtest.Tree(nodes))
	if err != nil {
		return ways{}, err
	}
	var matrix formats.Matrix
	for a := range nodes {
		trips := slices.Repeat([]float64{math.NaN()}, nodes)
		for b := range trips {
			if a != b && random.Float64() < measured {
				trips[b] = 2 * float64(planted.Path(a, b).Latency) / 1000 * (1 + noise*random.Float64())
			}
		}
		matrix.Names, matrix.Values = append(matrix.Names, fmt.Sprint("n", a)), append(matrix.Values, trips)
	}
	var text strings.Builder
	err = formats.WriteMatrix(&text, matrix)
	return ways{command: "network estimate pings.csv -o csv", library: func() error {
		_, _, err := latency.Complete(matrix.Values)
		return err
	}}, errors.Join(err, s.save("pings.csv", text.String()))
}
