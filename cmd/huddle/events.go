package main

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
)

func eventsCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "events", Short: "Show the latest changes of nodes and links", Example: "  huddle events", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.EventList, err error) {
			list.Events, err = api.Events(ctx)
			return list, err
		}, func(w io.Writer, list client.EventList) {
			for _, event := range slices.Backward(list.Events) {
				row(w, event.At.Local().Format(time.DateTime), event.Kind, event.Message)
			}
		})
}
