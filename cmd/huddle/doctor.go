package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/internal/doctor"
	"github.com/huddle-sched/huddle/internal/token"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Look for blocked ports, skewed clocks, a missing freezer and other trouble",
		Long:    "Look for blocked ports, skewed clocks, a missing freezer and other trouble. The status is 1 if there is a problem.",
		Example: "  huddle doctor\n  huddle doctor --join-file join.token    # on a node that cannot join",
		Args:    cobra.NoArgs,
	}
	output := outputFlag(cmd, "table")
	joinFile := cmd.Flags().String("join-file", "", "check only this machine, and its way to the servers that this token names")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) (err error) {
		var report doctor.Report
		report.Host()
		if *joinFile != "" {
			err = checkJoining(cmd, *joinFile, &report)
		} else {
			err = checkCluster(cmd, &report)
		}
		if err != nil {
			return err
		}
		err = output.show(report, func(w io.Writer) {
			for _, finding := range report.Findings {
				row(w, finding.Verdict, finding.Check, finding.Detail)
			}
		})
		if err == nil && report.HasProblem() {
			return exitWith(exitFailed)
		}
		return err
	})
	return cmd
}

func checkJoining(cmd *cobra.Command, joinFile string, report *doctor.Report) error {
	var join token.Token
	text, err := readText(joinFile, maxTokenBytes)
	if err == nil {
		join, err = token.Parse(text)
	}
	if err != nil {
		return badInput{fmt.Errorf("--join-file: %w", err)}
	}
	report.Ports(cmd.Context(), join)
	return nil
}

func checkCluster(cmd *cobra.Command, report *doctor.Report) error {
	api, err := connect()
	if err != nil {
		return err
	}
	own, _ := findToken()
	fmt.Fprintln(os.Stderr, "trying the servers and the probes")
	if os.Getenv("HUDDLE_SERVER") != "" || report.Ports(cmd.Context(), own) {
		report.Cluster(cmd.Context(), api)
	}
	return nil
}
