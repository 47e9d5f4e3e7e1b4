package main

import (
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/server"
)

func serverCommand() *cobra.Command {
	config := server.DefaultConfig()
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the server",
		Long: `Run the server. It writes admin.token and join.token into its data directory.
Each flag is also an environment variable: HUDDLE_DATA_DIR for --data-dir.`,
		Example: "  huddle server --bind 10.0.0.1",
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
	}
	flags, output := cmd.Flags(), outputFlag(cmd, "text")
	flags.StringVar(&config.DataDir, "data-dir", config.DataDir, "where the tokens and the private database live")
	flags.StringVar(&config.DatabaseURL, "database-url", "", "a PostgreSQL to use instead of a private one")
	flags.StringVar(&config.Listen, "listen", config.Listen, "the loopback address of plain HTTP")
	flags.Var(textFlag{&config.Bind, "ip"}, "bind", "the address of TLS and gossip (default: that of --listen)")
	flags.StringVar(&config.Advertise, "advertise", "", "the host by which others reach this server (default: from --bind)")
	flags.Uint16Var(&config.Port, "port", config.Port, "the TLS port; gossip uses the next")
	flags.StringVar(&config.JoinFile, "join-file", "", "also write the join token here")
	flags.StringVar((*string)(&config.ProbeMode), "probing", "", "full, latency-only or paused (default: as last set, at first full)")
	budgetFlags(flags, &config.Budget, &config.CrossZoneBudget, ", a day")
	flags.DurationVar(&config.ForgetAfter, "forget-after", config.ForgetAfter, "forget a node that is silent so long; 0 never does")
	flags.StringVar((*string)(&config.Queue.Queue), "queue", string(config.Queue.Queue), "who starts: default, gang, easy or fcfs")
	flags.IntVar(&config.Queue.Slots, "slots", config.Queue.Slots, "how many jobs may take turns on one CPU")
	flags.DurationVar(&config.Queue.Slice, "slice", config.Queue.Slice, "how long a turn lasts")
	flags.DurationVar(&config.Grace, "grace", config.Grace, "how long a job that must end has from SIGTERM to SIGKILL")
	flags.IntVar(&config.Keep, "keep", config.Keep, "how many ended jobs, events and lines of the audit trail to keep")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		if err := config.Check(); err != nil {
			return badInput{err}
		}
		config.Log = output.logger(slog.LevelInfo)
		running, err := server.Start(cmd.Context(), config)
		if cmd.Context().Err() != nil && running == nil {
			return nil
		} else if err != nil {
			return err
		}
		defer running.MarkLocal()()
		config.Log.Info("ready", "dashboard", running.URL,
			"admin_token_file", filepath.Join(config.DataDir, server.AdminTokenFile), "join_token_file", filepath.Join(config.DataDir, server.JoinTokenFile))
		return running.Wait()
	})
	return cmd
}
