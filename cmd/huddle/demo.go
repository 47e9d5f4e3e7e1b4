package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/internal/demo"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try Huddle on this machine",
		Long: `Start a server, its database and 8 probes on loopback, with their links slowed
to two racks. Discover the racks, place an example job, and serve the dashboard.`,
		Example: "  huddle demo",
		Args:    cobra.NoArgs,
	}
	output := outputFlag(cmd, "table")
	exit := cmd.Flags().Bool("exit", false, "stop after the example")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) (err error) {
		tell := teller()
		tell("starting a server and 8 probes, which are told nothing of the network")
		running, err := demo.Start(cmd.Context(), demo.Network(), output.logger(slog.LevelError), nil)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, running.Stop()) }()
		if err := showDemo(cmd, running, output); err != nil || *exit {
			return err
		}
		tell("\nFor other commands, in another terminal: export HUDDLE_TOKEN=" + running.Server.AdminToken)
		tell("Press Ctrl-C to stop.")
		<-running.Done()
		return nil
	})
	return cmd
}

func showDemo(cmd *cobra.Command, running *demo.Cluster, output *format) error {
	network, err := running.Discover(discoveryTeller())
	if err != nil {
		return err
	}
	answer, err := running.Client.Place(cmd.Context(), demo.Job)
	if err != nil {
		return err
	}
	// The fragment never leaves the browser.
	dashboard := running.Server.URL + "/#token=" + running.Server.AdminToken
	if output.isJSON() {
		return printJSON(map[string]any{"cluster": network, "placement": answer, "dashboard": dashboard})
	}
	return printText(func(w io.Writer) {
		fmt.Fprint(w, "\n$ huddle network\n")
		showNetwork(w, network)
		fmt.Fprintf(w, "\n$ huddle place --pattern %s --ranks %d\n", demo.Job.Pattern, demo.Job.Ranks)
		showPlacement(w, answer, network)
		fmt.Fprintf(w, "\nDashboard: %s\n", dashboard)
	})
}
