package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/internal/table"
)

const transferRefresh = 250 * time.Millisecond

func transferRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run MANIFEST",
		Short: "Have probes copy the files of a CSV of src,dst,path[,dst_path]",
		Long: `Have probes copy the files of a CSV of src,dst,path[,dst_path].

Paths are relative to the folder that each probe was given with --share. Ctrl-C cancels the transfer.
After a failure, run it again: whole files are only checked, and partial ones go on.`,
		Example: "  huddle transfer run manifest.csv\n  huddle transfer run manifest.csv --overwrite --detach",
		Args:    cobra.ExactArgs(1),
	}
	var request client.TransferRequest
	flags, output := cmd.Flags(), outputFlag(cmd, "table")
	flags.StringVar(&request.Name, "name", "", "the name to list it under (default: the manifest's)")
	flags.BoolVar(&request.Overwrite, "overwrite", false, "replace files that exist with other contents")
	flags.BoolVar(&request.AllAtOnce, "all-at-once", false, "send everything at once, with no plan")
	detach := flags.Bool("detach", false, "return once the server has the request")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		err := table.ReadFile(args[0], func(manifest io.Reader) error {
			files, err := transfer.ReadManifest(manifest)
			for _, file := range files {
				request.Files = append(request.Files, client.TransferFile(file))
			}
			return err
		})
		if err != nil {
			return badInput{err}
		}
		request.Name = cmp.Or(request.Name, filepath.Base(args[0]))
		answer, err := runTransfer(cmd.Context(), request, *detach)
		if err != nil {
			return err
		}
		if answer.State == client.Failed || answer.State == client.Cancelled {
			err = fmt.Errorf("transfer %s: %s", answer.ID, cmp.Or(answer.Reason, string(answer.State)))
		}
		if output.isJSON() {
			return errors.Join(err, printJSON(answer))
		}
		return errors.Join(err, printText(func(w io.Writer) { showTransfers(w, answer) }))
	})
	return cmd
}

func runTransfer(ctx context.Context, request client.TransferRequest, detach bool) (client.Transfer, error) {
	api, err := connect()
	if err != nil {
		return client.Transfer{}, err
	}
	answer, err := api.SubmitTransfer(ctx, request)
	if err != nil || detach {
		return answer, err
	}
	bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	defer func() { _ = bar.Clear() }()
	for tell := teller(); !answer.State.IsFinal(); {
		latest, err := api.AwaitTransfer(ctx, answer.ID, transferRefresh)
		problem, answered := errors.AsType[*client.Problem](err)
		switch {
		case ctx.Err() != nil:
			return api.CancelTransfer(context.WithoutCancel(ctx), answer.ID)
		case answered && problem.Status < http.StatusInternalServerError:
			return answer, err
		case err != nil:
			tell("waiting for the server, while the files go on moving: " + err.Error())
			time.Sleep(transferRefresh)
		case !latest.State.IsFinal():
			tell(latest.Reason)
			// A bar that has once been full stays so, but bytes that are checked again after a restart count anew.
			bar.ChangeMax64(latest.Progress.Bytes + 1)
			bar.Describe(fmt.Sprintf("%d of %s", latest.Progress.FilesDone, count(latest.Progress.Files, "file")))
			_ = bar.Set64(latest.Progress.BytesDone)
		default:
			answer = latest
		}
	}
	return answer, nil
}
