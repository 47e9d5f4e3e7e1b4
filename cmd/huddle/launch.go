package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/internal/launch"
)

func launchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "launch [flags] [--] LAUNCHER...",
		Short: "Run mpirun, mpiexec, srun or torchrun with the ranks in the best order",
		Long: `Run your own mpirun, mpiexec, srun or torchrun with the ranks in the best order.

The ranks and hosts come from the launcher's options, or from the Slurm allocation. The network
comes from --cluster, or from the server, which also holds the nodes while the job runs, or else
from a survey of the hosts. The traffic is that of --pattern or --traffic, or what --record saved,
or else an all-reduce. The exit status is the launcher's.

Patterns:` + describePatterns(),
		Example: `  huddle launch mpirun -np 64 --hostfile hosts.txt ./your-program
  huddle launch --record -- srun ./your-program
  huddle launch --hosts 'n[1-4]' --pattern training:tp=8 -- torchrun --nproc-per-node 8 train.py`,
		Args: cobra.MinimumNArgs(1),
	}
	var job jobFlags
	var surveying surveyFlags
	config := launch.Config{Tell: func(text string) { fmt.Fprintln(os.Stderr, "huddle:", text) }}
	flags, output := cmd.Flags(), outputFlag(cmd, "text")
	flags.SetInterspersed(false)
	job.register(flags)
	surveying.register(flags, "the launcher's, or the Slurm allocation's", "the launcher's, or ssh")
	file := flags.String("cluster", "", "place on this cluster file instead of asking the server or surveying")
	flags.StringVar(&job.request.Reserve, "reserve", "1m", "how long the server holds the resources after each renewal")
	flags.BoolVar(&config.Record, "record", false, "save the job's traffic, for later launches of this program to use")
	dryRun := flags.Bool("dry-run", false, "print the order and the commands, and start no job")
	cmd.RunE = action(func(cmd *cobra.Command, words []string) (err error) {
		if job.include = append(job.include, surveying.hosts...); *dryRun {
			job.request.Reserve = ""
		}
		if config.Traffic, err = job.load(); err != nil {
			return err
		}
		config.Words, config.Request = words, job.request
		if config.Survey, err = surveying.load(); err != nil {
			return err
		}
		tell := teller()
		config.Survey.Tell = func(text string) { tell("huddle: survey: " + text) }
		if *file != "" {
			config.Network, err = readCluster(*file)
		} else if config.Server, err = connect(); errors.As(err, new(*fs.PathError)) {
			err = nil // There is no local server's token to read.
		}
		if err != nil {
			return err
		}
		return runLaunch(cmd, config, output, *dryRun)
	})
	return cmd
}

func runLaunch(cmd *cobra.Command, config launch.Config, output *format, dryRun bool) error {
	plan, err := launch.Prepare(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer plan.Close()
	switch {
	case dryRun && output.isJSON():
		return printJSON(plan)
	case dryRun:
		return printText(func(w io.Writer) { showPlan(w, plan) })
	case output.isJSON(): // Standard output is the job's.
		_ = json.NewEncoder(os.Stderr).Encode(plan)
	case plan.Placement != nil:
		tellPlacement(plan, config.Tell)
	}
	status, err := plan.Run(cmd.Context())
	if err == nil && status != 0 {
		return exitWith(status)
	}
	return err
}

func tellPlacement(plan *launch.Plan, tell func(string)) {
	answer := *plan.Placement
	for _, warning := range answer.Warnings {
		tell("warning: " + warning)
	}
	nodes := slices.Compact(slices.Sorted(slices.Values(answer.Hosts)))
	tell(fmt.Sprintf("%s on %s. %s", count(len(answer.Hosts), "rank"), count(len(nodes), "node"), describeGain(answer)))
}

func showPlan(w io.Writer, plan *launch.Plan) {
	if plan.Placement != nil {
		showRanks(w, plan.Placement.Hosts, plan.Network)
		fmt.Fprintf(w, "\n%s\n\n", describeGain(*plan.Placement))
	}
	for _, process := range plan.Processes {
		if process.Host != "" {
			fmt.Fprintf(w, "On %s: ", process.Host)
		}
		fmt.Fprintln(w, process)
	}
}
