package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

const (
	// quietStart is how long a simulation runs before it shows its progress, and the least time between two reports of it.
	quietStart = 2 * time.Second
	// simulationPoll is how often the server is asked about a simulation.
	simulationPoll = 100 * time.Millisecond
)

func simulateCommand() *cobra.Command {
	var policies strings.Builder
	for _, name := range policy.Names() {
		described, _ := policy.Lookup(name)
		fmt.Fprintf(&policies, "\n  %-10s %s", name, described.Summary)
	}
	cmd := &cobra.Command{
		Use:   "simulate (--workload FILE | --trace PATH... | --pattern P... | --history TIME)",
		Short: "Predict what a queue, a coscheduling policy, a network or more load would do",
		Long: `Predict what a queue, a coscheduling policy, a network or more load would do.

A log of jobs goes through the server's own queue. Traces and patterns also share processors and a network:
with no --cluster, one CPU a node on one switch, at 1 Gbit/s and 50 µs. Every combination of the lists is run.

Policies:` + policies.String(),
		Example: `  huddle simulate --pattern halo2d:4x4,size=8KiB --copies 3 --cosched gang,local,sb,cc
  huddle simulate --workload log.swf --queue fcfs,easy,default
  huddle simulate --trace cg/index.txt mg/index.txt --bandwidth-mbps 1000,10000 --load 0,0.5 -o html > report.html
  huddle simulate --trace app.dim --dimemas machine.cfg --timeline timeline.json
  huddle simulate --history 168h --queue easy,default`,
	}
	var given simulateFlags
	given.register(cmd.Flags())
	output := outputFlag(cmd, "table", "csv", "jobs-csv", "html")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && len(given.traces) == 0 {
			return fmt.Errorf("%q follows no flag: give it as --trace, or as the one --workload", args[0])
		}
		return nil
	}
	cmd.MarkFlagsOneRequired("workload", "trace", "pattern", "history")
	cmd.MarkFlagsMutuallyExclusive("cluster", "measured", "dimemas")
	cmd.MarkFlagsMutuallyExclusive("timeline", "on-server")
	cmd.MarkFlagsMutuallyExclusive("timeline", "history")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		if err := refuseZero(cmd.Flags(), "arrival-scale", "ranks", "steps", "copies", "links", "speed"); err != nil {
			return err
		}
		given.traces = append(given.traces, args...)
		simulate := simulateHere
		if given.onServer || given.request.History != "" {
			simulate = simulateOnServer
		}
		report, err := simulate(cmd.Context(), &given)
		// Results are worth having even if their timeline could not be written.
		if len(report.Results) == 0 {
			return err
		}
		return errors.Join(printSimulation(report, output), err)
	})
	return cmd
}

// progressTeller says nothing of work that is soon over.
func progressTeller() func(float64) {
	last, tell := time.Now(), teller()
	return func(done float64) {
		if time.Since(last) >= quietStart && done < 1 {
			tell(fmt.Sprintf("simulating: %.0f %%", 100*done))
			last = time.Now()
		}
	}
}

func simulateHere(ctx context.Context, given *simulateFlags) (report client.SimulationReport, err error) {
	inputs, err := given.read()
	if err != nil {
		return report, badInput{err}
	}
	if given.request.Measured {
		if inputs.Network, err = measuredNetwork(ctx); err != nil {
			return report, err
		}
	}
	planned, err := study.Parse(given.whole(), inputs)
	if err != nil {
		return report, err
	}
	options := study.Options{Workers: runtime.GOMAXPROCS(0), Progress: progressTeller(), MostJobs: batch.MaxJobs}
	if given.timeline == "" {
		return planned.Run(ctx, options)
	}
	options.Timeline = &study.Timeline{}
	if report, err = planned.Run(ctx, options); err != nil {
		return report, err
	}
	report.Notes = append(report.Notes, options.Timeline.Cuts()...)
	file, err := os.Create(given.timeline)
	if err != nil {
		return report, badInput{err}
	}
	return report, errors.Join(options.Timeline.Write(file), file.Close())
}

// simulateOnServer cancels the simulation if it is interrupted.
func simulateOnServer(ctx context.Context, given *simulateFlags) (report client.SimulationReport, err error) {
	request, err := given.pack()
	if err != nil {
		return report, badInput{err}
	}
	api, err := connect()
	if err != nil {
		return report, err
	}
	simulation, err := api.Simulate(ctx, request)
	id, submitted, tell, tellProgress := simulation.ID, time.Now(), teller(), progressTeller()
	for err == nil && !simulation.State.IsFinal() {
		if simulation.State == client.Running {
			tellProgress(simulation.Progress)
		} else if time.Since(submitted) >= quietStart {
			tell("waiting for the server's earlier simulations")
		}
		time.Sleep(simulationPoll)
		simulation, err = api.Simulation(ctx, id)
	}
	switch {
	case ctx.Err() != nil && id != "":
		_, err = api.CancelSimulation(context.WithoutCancel(ctx), id)
		return report, errors.Join(ctx.Err(), err)
	case err != nil:
		return report, err
	case simulation.Report == nil:
		return report, fmt.Errorf("simulation %s %s: %s", id, simulation.State, simulation.Reason)
	}
	return *simulation.Report, nil
}
