package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

func transferCommand() *cobra.Command {
	cmd := asking(&cobra.Command{
		Use:     "transfer",
		Short:   "Plan many-to-many transfers so that they do not collide, and move files by such plans",
		Long:    "Plan many-to-many transfers so that they do not collide, and move files by such plans.\n\nAlone, it lists the server's transfers.",
		Example: "  huddle transfer plan shuffle.csv --bandwidth-mbps 1000\n  huddle transfer run manifest.csv\n  huddle transfer",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, api *client.Client, _ []string) (list client.TransferList, err error) {
		list.Transfers, err = api.Transfers(ctx)
		return list, err
	}, func(w io.Writer, list client.TransferList) { showTransfers(w, list.Transfers...) })
	showOne := func(w io.Writer, transfer client.Transfer) { showTransfers(w, transfer) }
	cmd.AddCommand(transferPlanCommand(), transferRunCommand(),
		asking(&cobra.Command{
			Use: "show ID", Short: "Show a transfer; as JSON, with its plan", Example: "  huddle transfer show ID -o json", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, api *client.Client, args []string) (client.Transfer, error) {
			return api.Transfer(ctx, args[0])
		}, showOne),
		asking(&cobra.Command{
			Use: "cancel ID", Short: "Stop a transfer, and remove its partial files", Example: "  huddle transfer cancel ID", Args: cobra.ExactArgs(1),
		}, func(ctx context.Context, api *client.Client, args []string) (client.Transfer, error) {
			return api.CancelTransfer(ctx, args[0])
		}, showOne))
	return cmd
}

func showTransfers(w io.Writer, transfers ...client.Transfer) {
	row(w, "ID", "NAME", "OWNER", "STATE", "FILES", "BYTES", "TOOK", "SUBMITTED", "REASON")
	for _, t := range transfers {
		files, bytes, took := "plan only", "", ""
		if p := t.Progress; p != nil {
			files = fmt.Sprintf("%d of %d", p.FilesDone, p.Files)
			bytes = cluster.Bytes(p.BytesDone).Rounded() + " of " + cluster.Bytes(p.Bytes).Rounded()
		}
		if t.State.IsFinal() {
			took = seconds(t.EndedAt.Sub(t.SubmittedAt).Seconds())
		}
		row(w, t.ID, t.Name, t.Owner, t.State, files, bytes, took, ago(t.SubmittedAt), t.Reason)
	}
}
