package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
)

func reservationsCommand() *cobra.Command {
	cmd := asking(&cobra.Command{Use: "reservations", Short: "List the placements that hold resources", Example: "  huddle reservations", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.PlacementList, err error) {
			list.Placements, err = api.Reservations(ctx)
			return list, err
		}, func(w io.Writer, list client.PlacementList) {
			row(w, "ID", "RANKS", "NODES", "EXPIRES")
			for _, held := range list.Placements {
				nodes := slices.Compact(slices.Sorted(slices.Values(held.Hosts)))
				row(w, held.ID, len(held.Hosts), len(nodes), held.ExpiresAt.Local().Format(time.DateTime))
			}
		})
	cmd.AddCommand(showReservationCommand(), renewCommand(), releaseCommand())
	return cmd
}

func showReservationCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a reservation", Example: "  huddle reservations show ID -o hosts", Args: cobra.ExactArgs(1)}
	output := placementOutputFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		api, err := connect()
		if err != nil {
			return err
		}
		held, err := api.Reservation(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		network, err := api.Cluster(cmd.Context())
		if err != nil {
			return err
		}
		return output.print(held, network)
	})
	return cmd
}

func renewCommand() *cobra.Command {
	var renewal client.Renewal
	cmd := asking(&cobra.Command{Use: "renew ID", Short: "Hold a reservation for longer", Example: "  huddle reservations renew ID --reserve 1h", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, api *client.Client, args []string) (client.Placement, error) {
			return api.Renew(ctx, args[0], renewal)
		}, func(w io.Writer, held client.Placement) { fmt.Fprintln(w, describeReservation(held)) })
	cmd.Flags().StringVar(&renewal.Reserve, "reserve", "", "how long from now (default: as long as was last asked)")
	return cmd
}

func releaseCommand() *cobra.Command {
	type released struct {
		ID string `json:"id"`
	}
	return asking(&cobra.Command{Use: "release ID", Short: "End a reservation", Example: "  huddle reservations release ID", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, api *client.Client, args []string) (released, error) {
			return released{args[0]}, api.Release(ctx, args[0])
		}, func(w io.Writer, done released) { fmt.Fprintln(w, done.ID, "is released") })
}
