package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
	"github.com/huddle-sched/huddle/internal/table"
)

func estimateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "estimate FILE",
		Short:   "Fill the gaps of a square CSV of round trips in ms",
		Example: "  huddle network estimate pings.csv -o csv > full.csv\n  huddle network estimate pings.csv -o json > cluster.json",
		Args:    cobra.ExactArgs(1),
	}
	output := outputFlag(cmd, "csv", "table")
	cmd.RunE = action(func(_ *cobra.Command, args []string) error {
		var matrix formats.Matrix
		var model *latency.Model
		err := table.ReadFile(args[0], func(file io.Reader) (err error) {
			if matrix, err = formats.ReadMatrix(file); err == nil {
				matrix.Values, model, err = latency.Complete(matrix.Values)
			}
			return err
		})
		if err != nil {
			return badInput{err}
		}
		fmt.Fprintf(os.Stderr, "%s; shape: %v\n", count(len(matrix.Names), "node"), model.Shape)
		if output.chosen == "csv" {
			return formats.WriteMatrix(os.Stdout, matrix)
		}
		return printNetwork(infer.FromLatency(matrix.Names, model, model.Samples()), output)
	})
	return cmd
}
