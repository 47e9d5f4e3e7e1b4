package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/internal/survey"
	"github.com/huddle-sched/huddle/server/discovery"
)

func surveyCommand() *cobra.Command {
	config := survey.Config{Budget: discovery.DefaultBudget, CrossZoneBudget: discovery.DefaultCrossZoneBudget, Tell: teller()}
	cmd := &cobra.Command{
		Use:   "survey",
		Short: "Measure some hosts once, with no server, database or root",
		Long: `Measure some hosts once, and print their network. It starts this binary on each
host, by srun inside a Slurm allocation and otherwise by ssh, and leaves nothing running.`,
		Example: "  huddle survey --hosts 'n[1-16]' -o json > cluster.json",
		Args:    cobra.NoArgs,
	}
	flags, output := cmd.Flags(), outputFlag(cmd, "table")
	hosts := flags.String("hosts", "", "the hosts, such as n1,n2 or n[1-16] (default: the Slurm allocation's)")
	rsh := flags.String("rsh", "", "the command that reaches a host, called as CMD HOST WORDS... (default: ssh)")
	flags.StringVar(&config.Program, "remote-path", "", "where huddle is on the hosts (default: where it is here)")
	dataNetworkFlag(flags, &config.DataNetwork)
	flags.BoolVar(&config.LatencyOnly, "latency-only", false, "send no bandwidth tests")
	budgetFlags(flags, &config.Budget, &config.CrossZoneBudget, "")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) (err error) {
		allocation := os.Getenv("SLURM_JOB_NODELIST")
		if config.Hosts, err = expandHosts([]string{cmp.Or(*hosts, allocation)}); err != nil {
			return err
		}
		if len(config.Hosts) == 0 {
			return badInput{errors.New("name the hosts with --hosts, or run inside a Slurm allocation")}
		}
		if config.Rsh = strings.Fields(*rsh); len(config.Rsh) == 0 && allocation == "" {
			config.Rsh = []string{"ssh"}
		}
		if config.Program == "" {
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
		}
		found, err := survey.Run(cmd.Context(), config)
		if err != nil {
			return err
		}
		return printNetwork(found, output)
	})
	return cmd
}

func surveyAgentCommand() *cobra.Command {
	return &cobra.Command{Use: survey.AgentCommand, Hidden: true, Args: cobra.NoArgs, RunE: action(func(cmd *cobra.Command, _ []string) error {
		return survey.RunAgent(cmd.Context(), os.Stdin, os.Stdout)
	})}
}
