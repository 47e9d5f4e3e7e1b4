package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/internal/table"
	"github.com/huddle-sched/huddle/probe"
)

const maxTokenBytes = 64 << 10

func probeCommand() *cobra.Command {
	config := probe.DefaultConfig()
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Run the agent of this node",
		Long: `Run the agent of this node: it reports the node's load, and tests its links.
Each flag is also an environment variable: HUDDLE_JOIN_FILE for --join-file.`,
		Example: "  huddle probe --join-file join.token\n  huddle probe --join-file join.token --data-network ib0 --label zone=east",
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
	}
	flags, output := cmd.Flags(), outputFlag(cmd, "text")
	joinFile := flags.String("join-file", "", "a copy of the server's join.token")
	flags.StringVar(&config.JoinToken, "join", "", "the join token itself")
	flags.StringVar(&config.Name, "name", config.Name, "the name that launchers use for this host")
	flags.Var(textFlag{&config.Bind, "ip"}, "bind", "the address of gossip (default: the one that reaches the server)")
	flags.StringVar(&config.Advertise, "advertise", "", "the host by which others reach this node (default: from --bind)")
	dataNetworkFlag(flags, &config.DataNetwork)
	flags.Uint16Var(&config.Port, "port", config.Port, "the port of tests; gossip uses the next")
	flags.StringVar(&config.DataDir, "data-dir", "", "where the node's identity lives (default: a folder named after the node)")
	flags.StringVar(&config.RunAs, "run-as", "", "run jobs as their submitter, as self, or as the user named (default: run none)")
	flags.StringVar(&config.Share, "share", "", "the folder that transfers may read and write (default: none)")
	bufferFlags(flags, &config.Buffers)
	cpus := flags.Uint16("cpus", 0, "CPUs to offer (default: the physical cores that the probe may use)")
	gpus := flags.Uint16("gpus", 0, "GPUs to offer (default: those that the probe finds)")
	labels := flags.StringSlice("label", nil, "a label, as key=value; may be repeated")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) (err error) {
		if config.Port == math.MaxUint16 {
			return badInput{errors.New("--port must be below 65535, since gossip uses the next")}
		}
		if flags.Changed("cpus") {
			config.CPUs = int(*cpus)
		}
		if flags.Changed("gpus") {
			config.GPUs = int(*gpus)
		}
		if config.Labels, err = parseLabels(*labels); err != nil {
			return badInput{err}
		}
		if config.JoinToken == "" && *joinFile != "" {
			if config.JoinToken, err = readText(*joinFile, maxTokenBytes); err != nil {
				return badInput{fmt.Errorf("--join-file: %w", err)}
			}
		}
		config.Log = output.logger(slog.LevelInfo)
		return probe.Run(cmd.Context(), config)
	})
	return cmd
}

func parseLabels(texts []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, text := range texts {
		key, value, found := strings.Cut(text, "=")
		if !found || key == "" {
			return nil, fmt.Errorf("--label %q is not key=value", text)
		}
		labels[key] = value
	}
	return labels, nil
}

func readText(path string, limit int64) (text string, err error) {
	err = table.ReadFile(path, func(file io.Reader) error {
		reader, err := table.Text(file, limit)
		if err != nil {
			return err
		}
		content, err := io.ReadAll(reader)
		text = string(content)
		return err
	})
	return text, err
}
