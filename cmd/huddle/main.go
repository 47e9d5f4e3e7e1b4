// Command huddle measures a cluster's network and places parallel jobs on it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/probe"
)

// version is set when a release is built.
var version string

const (
	exitFailed   = 1
	exitBadInput = 2
)

// signalEcho is how long a second signal is taken for the first: timeout sends one to the process, and one to its group.
const signalEcho = 200 * time.Millisecond

func main() {
	stoppers := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Catching it would undo nohup.
		stoppers = append(stoppers, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	// A later signal ends a shutdown that hangs.
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })
	if err := newRoot().ExecuteContext(ctx); err != nil {
		if status, passedOn := errors.AsType[exitWith](err); passedOn {
			os.Exit(int(status))
		}
		complain(err)
		os.Exit(exitStatus(err))
	}
}

func newRoot() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:   "huddle",
		Short: "Measure a cluster's network, and put each rank of a job where the job runs fastest",
		Long: `Huddle measures a cluster's network, and puts each rank of a job where the job runs fastest.

Commands reach the server that HUDDLE_TOKEN names, at HUDDLE_SERVER if that is set.
With neither, they use this user's local server.`,
		Example:       "  huddle demo",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), serverCommand(), probeCommand(), nodesCommand(), networkCommand(),
		surveyCommand(), surveyAgentCommand(), placeCommand(), reservationsCommand(), eventsCommand(),
		runCommand(), jobsCommand(), logsCommand(), cancelCommand(), matrixCommand(), tokensCommand(), auditCommand(), doctorCommand(),
		launchCommand(), transferCommand(), simulateCommand())
	root.AddCommand(backupCommands()...)
	checkNumbers(root)
	return root
}

// failure is an error of a command that did start. Any other comes from reading the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// badInput is a failure that the user's flags or files caused.
type badInput struct{ error }

func (b badInput) Unwrap() error { return b.error }

// exitWith passes on the status of a command that huddle ran, which has said all there is to say.
type exitWith int

func (e exitWith) Error() string { return fmt.Sprint("exit status ", int(e)) }

// action is a command's work.
func action(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

func exitStatus(err error) int {
	_, started := errors.AsType[failure](err)
	_, isBadInput := errors.AsType[badInput](err)
	problem, isProblem := errors.AsType[*client.Problem](err)
	if !started || isBadInput || errors.Is(err, probe.ErrSetup) || (isProblem && problem.IsBadInput()) {
		return exitBadInput
	}
	return exitFailed
}
