package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/internal/table"
	"github.com/huddle-sched/huddle/server/transfers"
	"github.com/huddle-sched/huddle/web"
)

// shownPieces keeps the table readable; JSON and HTML have them all.
const shownPieces = 100

func transferPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Schedule a CSV of src,dst,bytes so that no link is contended",
		Long: `Schedule a CSV of src,dst,bytes: one transfer at a time per sending and per receiving port,
at the path's full rate, within each uplink's capacity.

With neither --cluster nor --bandwidth-mbps, the server plans on the network that it has measured.`,
		Example: `  huddle transfer plan shuffle.csv --bandwidth-mbps 1000
  huddle transfer plan shuffle.csv --cluster cluster.json --algorithm ldt --guard 1ms -o json
  huddle transfer plan shuffle.csv -o html > plan.html`,
		Args: cobra.ExactArgs(1),
	}
	var request client.TransferRequest
	flags, output := cmd.Flags(), outputFlag(cmd, "table", "html")
	file := flags.String("cluster", "", "plan on this cluster file")
	flags.Float64Var(&request.BandwidthMbps, "bandwidth-mbps", 0, "plan for equal ports of this rate; with --cluster, the most that a port carries")
	flags.StringVar(&request.Algorithm, "algorithm", string(transfer.Auto), fmt.Sprint("one of ", transfer.Algorithms()))
	flags.StringVar(&request.Guard, "guard", "0s", "how long a link rests after each piece")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		if err := refuseZero(flags, "bandwidth-mbps"); err != nil {
			return err
		}
		plan, err := planTransfers(cmd.Context(), args[0], *file, request)
		switch {
		case err != nil:
			return err
		case output.isJSON():
			return printJSON(plan)
		case output.chosen == "html":
			return web.WriteReport(os.Stdout, "transfer", plan)
		}
		return printText(func(w io.Writer) { showTransferPlan(w, plan) })
	})
	return cmd
}

func planTransfers(ctx context.Context, path, clusterFile string, request client.TransferRequest) (plan client.TransferPlan, err error) {
	var network *cluster.Network
	if clusterFile != "" {
		if network, err = formats.ReadFile(clusterFile); err != nil {
			return plan, badInput{err}
		}
	}
	err = table.ReadFile(path, func(file io.Reader) error {
		flows, err := transfer.ReadFlows(file, network)
		request.Transfers = make([]client.TransferRow, len(flows))
		for i, flow := range flows {
			request.Transfers[i] = client.TransferRow(flow)
		}
		return err
	})
	if err != nil {
		return plan, badInput{err}
	}
	if network != nil || request.BandwidthMbps != 0 {
		return transfers.Plan(network, request)
	}
	api, err := connect()
	if err != nil {
		return plan, fmt.Errorf("give --bandwidth-mbps or --cluster, or plan on a server: %w", err)
	}
	answer, err := api.SubmitTransfer(ctx, request)
	return answer.TransferPlan, err
}

func showTransferPlan(w io.Writer, plan client.TransferPlan) {
	row(w, "START", "END", "SRC", "DST", "OFFSET", "BYTES")
	for _, piece := range plan.Transfers[:min(shownPieces, len(plan.Transfers))] {
		row(w, seconds(piece.Start), seconds(piece.End), piece.Src, piece.Dst, piece.Offset, piece.Bytes)
	}
	if hidden := len(plan.Transfers) - shownPieces; hidden > 0 {
		fmt.Fprintf(w, "and %d more, which -o json and -o html show\n", hidden)
	}
	fmt.Fprintf(w, "\n%s: %s in %s; the lower bound is %s", plan.Algorithm, count(len(plan.Transfers), "piece"), seconds(plan.Makespan), seconds(plan.LowerBound))
	if plan.Guarantee > 0 {
		fmt.Fprintf(w, ", and the guarantee %g times that", cluster.Significant(plan.Guarantee))
	}
	fmt.Fprintln(w)
}
