package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server"
)

func backupCommands() []*cobra.Command { return []*cobra.Command{backupCommand(), restoreCommand()} }

// onDatabase makes cmd one that takes a file, and finds the database as a server does.
func onDatabase(cmd *cobra.Command, run func(config server.Config, path string) (answer any, text string, err error)) *cobra.Command {
	config, output := server.DefaultConfig(), outputFlag(cmd, "text")
	cmd.Flags().StringVar(&config.DataDir, "data-dir", config.DataDir, "the server's data directory, which holds its private database")
	cmd.Flags().StringVar(&config.DatabaseURL, "database-url", "", "the PostgreSQL to use instead; also HUDDLE_DATABASE_URL")
	cmd.Args, cmd.PreRunE = cobra.ExactArgs(1), flagsFromEnvironment
	cmd.RunE = action(func(_ *cobra.Command, args []string) error {
		config.Log = output.logger(slog.LevelWarn)
		answer, text, err := run(config, args[0])
		if err != nil {
			return err
		} else if output.isJSON() {
			return printJSON(answer)
		}
		_, err = fmt.Println(text)
		return err
	})
	return cmd
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the cluster's database to a file",
		Long: `Save the cluster's database to a file, as of one moment. Servers and jobs may be running.
The file holds the cluster's keys, so only its owner can read it.`,
		Example: "  huddle backup cluster.sql.gz\n  HUDDLE_DATABASE_URL=postgres://huddle@db/huddle huddle backup cluster.sql.gz",
	}
	return onDatabase(cmd, func(config server.Config, path string) (any, string, error) {
		if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
			return nil, "", badInput{fmt.Errorf("%s is not a plain file: name the file to write", path)}
		}
		if err := server.Backup(cmd.Context(), config, path); err != nil {
			return nil, "", err
		}
		written, err := os.Stat(path)
		if err != nil {
			return nil, "", err
		}
		return map[string]any{"file": path, "bytes": written.Size()}, fmt.Sprintf("Wrote %s (%s).", path, cluster.Bytes(written.Size()).Rounded()), nil
	})
}

func restoreCommand() *cobra.Command {
	var how server.Restoring
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup into a database that no server is using",
		Long: `Load a backup, whole or not at all, into a database that no server is using. Then start the servers.
Jobs that were running in the backup go on. Those that were queued are cancelled, since they may have run meanwhile.
Those that were submitted after it are unknown to the cluster, and are killed.`,
		Example: "  huddle restore cluster.sql.gz\n  huddle restore --keep-queue --database-url postgres://huddle@db/huddle cluster.sql.gz",
	}
	cmd.Flags().BoolVar(&how.Replace, "replace", false, "overwrite the cluster that the database holds")
	cmd.Flags().BoolVar(&how.KeepQueue, "keep-queue", false, "let the queued jobs run; safe if no server has run since the backup")
	return onDatabase(cmd, func(config server.Config, path string) (any, string, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, "", badInput{err}
		}
		defer file.Close()
		restored, err := server.Restore(cmd.Context(), config, file, how)
		if errors.Is(err, server.ErrNotABackup) {
			err = badInput{fmt.Errorf("%s: %w", path, err)}
		}
		text := fmt.Sprintf("Restored %s, %s, %s and %s.", count(restored.Nodes, "node"), count(restored.Reservations, "reservation"),
			count(restored.RunningJobs, "running job"), count(restored.QueuedJobs, "queued job"))
		if restored.CancelledJobs > 0 {
			text += fmt.Sprintf("\nCancelled %s that may have run since the backup; --keep-queue would not.", count(restored.CancelledJobs, "queued job"))
		}
		return restored, text, err
	})
}
