package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/internal/launch"
	"github.com/huddle-sched/huddle/internal/survey"
	"github.com/huddle-sched/huddle/server/discovery"
)

// surveyFlags describe a survey.
type surveyFlags struct {
	config survey.Config
	hosts  []string
	rsh    string
}

func (s *surveyFlags) register(flags *pflag.FlagSet, defaultHosts, defaultRsh string) {
	s.config = survey.Config{Budget: discovery.DefaultBudget, CrossZoneBudget: discovery.DefaultCrossZoneBudget, Tell: teller()}
	flags.StringArrayVar(&s.hosts, "hosts", nil, "the hosts, such as n1,n2 or n[1-16] (default: "+defaultHosts+")")
	flags.StringVar(&s.rsh, "rsh", "", "the command that reaches a host, called as CMD HOST WORDS... (default: "+defaultRsh+")")
	flags.StringVar(&s.config.Program, "remote-path", "", "where huddle is on the hosts (default: where it is here)")
	dataNetworkFlag(flags, &s.config.DataNetwork)
	flags.BoolVar(&s.config.LatencyOnly, "latency-only", false, "send no bandwidth tests")
	budgetFlags(flags, &s.config.Budget, &s.config.CrossZoneBudget, "")
}

func (s *surveyFlags) load() (config survey.Config, err error) {
	config = s.config
	config.Rsh = strings.Fields(s.rsh)
	if config.Hosts, err = expandHosts([]string{strings.Join(s.hosts, ",")}); err == nil && config.Program == "" {
		config.Program, err = os.Executable()
	}
	return config, err
}

func surveyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "survey",
		Short: "Measure some hosts once, with no server, database or root",
		Long: `Measure some hosts once, and print their network. It starts this binary on each
host, by srun inside a Slurm allocation and otherwise by ssh, and leaves nothing running.`,
		Example: "  huddle survey --hosts 'n[1-16]' -o json > cluster.json\n  huddle survey --hosts 'n[1-16]' -o slurm > topology.conf",
		Args:    cobra.NoArgs,
	}
	var surveying surveyFlags
	output := networkOutputFlags(cmd)
	surveying.register(cmd.Flags(), "the Slurm allocation's", "ssh")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		if surveying.hosts == nil {
			surveying.hosts = []string{launch.AllocatedNodes()}
		}
		config, err := surveying.load()
		if err != nil {
			return err
		}
		if len(config.Hosts) == 0 {
			return badInput{errors.New("name the hosts with --hosts, or run inside a Slurm allocation")}
		}
		if len(config.Rsh) == 0 && !launch.InAllocation() {
			config.Rsh = []string{"ssh"}
		}
		found, err := survey.Run(cmd.Context(), config)
		if err != nil {
			return err
		}
		return output.print(found)
	})
	return cmd
}

func surveyAgentCommand() *cobra.Command {
	return &cobra.Command{Use: survey.AgentCommand, Hidden: true, Args: cobra.NoArgs, RunE: action(func(cmd *cobra.Command, _ []string) error {
		return survey.RunAgent(cmd.Context(), os.Stdin, os.Stdout)
	})}
}
