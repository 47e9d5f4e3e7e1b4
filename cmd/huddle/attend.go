package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/huddle-sched/huddle/client"
)

// exitInterrupted is what a shell reports for Ctrl-C.
const exitInterrupted = 128 + int(syscall.SIGINT)

// attend shows a job's output until it ends, and passes on its status. The end of interrupted cancels the job.
func attend(interrupted context.Context, api *client.Client, id string, withInput bool, show func(client.Output) error) error {
	// A hang-up ends this process alone. Without a terminal to read, or a pipe to write, there is an error instead of a signal.
	signal.Reset(syscall.SIGHUP)
	signal.Ignore(syscall.SIGTTIN, syscall.SIGPIPE)
	ctx, tell := context.WithoutCancel(interrupted), teller()
	defer context.AfterFunc(interrupted, func() { warn(cancelJob(ctx, api, id)) })()
	if withInput {
		go func() { warn(sendInput(ctx, api, id)) }()
	}
	var job client.Job
	err := api.Logs(ctx, id, client.Reading{Follow: true, Attach: true, Lost: func(error) { tell("huddle: lost the server; job " + id + " goes on, and so will its output") }},
		func(line client.Output) error {
			if line.Job != nil {
				if job = *line.Job; job.State == client.Queued && job.Reason != "" && job.Hosts == nil {
					tell(fmt.Sprintf("huddle: job %s waits: %s", id, job.Reason))
				}
			}
			return show(line)
		})
	switch {
	case errors.Is(err, syscall.EPIPE):
		return errors.Join(cancelJob(ctx, api, id), exitWith(128+syscall.SIGPIPE))
	case err != nil:
		return fmt.Errorf("job %s goes on, but its output cannot be shown: %w", id, err)
	case job.State == client.Succeeded:
		return nil
	}
	row(os.Stderr, fmt.Sprintf("huddle: job %s %s: %s", id, job.State, job.Reason))
	switch {
	case job.ExitCode != nil:
		return exitWith(*job.ExitCode)
	case interrupted.Err() != nil:
		return endInterrupted()
	}
	return exitWith(exitFailed)
}

// endInterrupted dies of Ctrl-C on a terminal, since a shell goes on with its loop or script after a mere status.
func endInterrupted() error {
	if term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd())) {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // Another thread may take the signal.
	}
	return exitWith(exitInterrupted)
}

func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "huddle:", err)
	}
}

func cancelJob(ctx context.Context, api *client.Client, id string) error {
	tell := teller()
	lost := func() {
		tell("huddle: job " + id + " will be cancelled when the server is back; Ctrl-C now leaves it as it is")
	}
	if err := api.Abandon(ctx, id, lost); err != nil {
		return fmt.Errorf("job %s was not cancelled: %w", id, err)
	}
	return nil
}

// sendInput cancels the job rather than let it take part of its input for the whole.
func sendInput(ctx context.Context, api *client.Client, id string) error {
	err := api.SendInput(ctx, id, standardInput{})
	if problem, ok := errors.AsType[*client.Problem](err); err == nil || ok && problem.Status == http.StatusConflict {
		return nil // The job may end without reading it all.
	}
	return errors.Join(fmt.Errorf("sending the input of job %s: %w", id, cmp.Or(context.Cause(ctx), err)), cancelJob(context.WithoutCancel(ctx), api, id))
}

// standardInput ends when it is a terminal and this process is in the background.
type standardInput struct{}

func (standardInput) Read(buffer []byte) (int, error) {
	size, err := os.Stdin.Read(buffer)
	if info, _ := os.Stdin.Stat(); errors.Is(err, syscall.EIO) && info != nil && info.Mode()&os.ModeCharDevice != 0 {
		err = io.EOF
	}
	return size, err
}

func outputPrinter(output *format, label bool) func(client.Output) error {
	if output.isJSON() {
		return func(line client.Output) error { return printJSON(line) }
	}
	return (&client.Printer{Stdout: os.Stdout, Stderr: os.Stderr, Label: label}).Print
}
