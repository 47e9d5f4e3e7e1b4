package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
)

func jobsCommand() *cobra.Command {
	var state string
	var limit int
	cmd := asking(&cobra.Command{Use: "jobs", Short: "List the jobs, newest first", Example: "  huddle jobs\n  huddle jobs --state queued\n  huddle jobs show 42", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.JobList, err error) {
			list, err = api.Jobs(ctx, state, "", min(limit, client.MaxPage))
			for err == nil && list.Next != "" && len(list.Jobs) < limit {
				var page client.JobList
				page, err = api.Jobs(ctx, state, list.Next, min(limit-len(list.Jobs), client.MaxPage))
				list.Jobs, list.Next = append(list.Jobs, page.Jobs...), page.Next
			}
			return list, err
		}, showJobs)
	cmd.Flags().StringVar(&state, "state", "", "only those queued, in their order, or running, ended, succeeded, failed or cancelled")
	cmd.Flags().IntVar(&limit, "limit", 100, "how many to list")
	cmd.AddCommand(
		asking(&cobra.Command{Use: "show ID", Short: "Show a job", Example: "  huddle jobs show 42", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, api *client.Client, args []string) (client.Job, error) {
				return api.Job(ctx, args[0])
			}, showJob),
		asking(&cobra.Command{Use: "traffic ID", Short: "Show what an ended job's ranks sent each other, as a traffic file", Example: "  huddle jobs traffic 42 > traffic.csv", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, api *client.Client, args []string) (client.JobTraffic, error) {
				return api.JobTraffic(ctx, args[0])
			}, showTraffic))
	return cmd
}

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs ID", Short: "Show a job's output", Example: "  huddle logs 42 --follow --label", Args: cobra.ExactArgs(1)}
	flags, output := cmd.Flags(), outputFlag(cmd, "text")
	follow := flags.BoolP("follow", "f", false, "go on until the job has ended")
	label := flags.Bool("label", false, "start each line with its rank")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		api, err := connect()
		if err != nil {
			return err
		}
		tell := teller()
		err = api.Logs(cmd.Context(), args[0], client.Reading{Follow: *follow, Lost: func(err error) { tell("huddle: " + err.Error()) }}, outputPrinter(output, *label))
		if cmd.Context().Err() != nil {
			return endInterrupted()
		}
		return err
	})
	return cmd
}

func cancelCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "cancel ID...", Short: "End jobs: SIGTERM, and after a grace period SIGKILL", Example: "  huddle cancel 42 43", Args: cobra.MinimumNArgs(1)},
		func(ctx context.Context, api *client.Client, ids []string) (list client.JobList, err error) {
			for i, id := range ids {
				job, err := api.Cancel(ctx, id)
				if err != nil && i > 0 {
					return list, fmt.Errorf("%w (done for the %s before it)", err, count(i, "job"))
				} else if err != nil {
					return list, err
				}
				list.Jobs = append(list.Jobs, job)
			}
			return list, nil
		}, func(w io.Writer, list client.JobList) {
			for _, job := range list.Jobs {
				row(w, job.ID, job.State, job.Reason)
			}
		})
}

func matrixCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "matrix", Short: "Show the gang matrix: which jobs take turns on which CPUs", Example: "  huddle matrix", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (client.Matrix, error) {
			return api.Matrix(ctx)
		}, showMatrix)
}

func showTraffic(w io.Writer, seen client.JobTraffic) {
	if len(seen.Traffic) == 0 {
		fmt.Fprintln(os.Stderr, "huddle: no traffic was seen between the job's ranks, or it has not ended yet")
	}
	fmt.Fprintln(w, "src,dst,bytes,messages")
	for _, flow := range seen.Traffic {
		fmt.Fprintf(w, "%d,%d,%d,%d\n", flow.Src, flow.Dst, flow.Bytes, *flow.Messages)
	}
}
