package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
)

func tokensCommand() *cobra.Command {
	cmd := asking(&cobra.Command{Use: "tokens", Short: "List the tokens", Example: "  huddle tokens\n  huddle tokens create training --user train", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.TokenList, err error) {
			list.Tokens, err = api.Tokens(ctx)
			return list, err
		}, func(w io.Writer, list client.TokenList) {
			row(w, "NAME", "ROLE", "USER", "MADE")
			for _, listed := range list.Tokens {
				row(w, listed.Name, listed.Role, cmp.Or(listed.User, "-"), listed.CreatedAt.Local().Format(time.DateTime))
			}
		})
	showSecret := func(w io.Writer, made client.Token) { fmt.Fprintln(w, made.Token) }
	var holder client.Caller
	create := asking(&cobra.Command{Use: "create NAME", Short: "Make a token, and print it this once",
		Example: "  huddle tokens create training --user train\n  huddle tokens create monitoring --role read", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, api *client.Client, args []string) (client.Token, error) {
			holder.Name = args[0]
			return api.CreateToken(ctx, holder)
		}, showSecret)
	create.Flags().StringVar((*string)(&holder.Role), "role", string(client.Submit), "read, submit or admin")
	create.Flags().StringVar(&holder.User, "user", "", "the Unix user that its jobs run as, on nodes with --run-as submitter")
	type revoked struct {
		Name string `json:"name"`
	}
	cmd.AddCommand(create,
		asking(&cobra.Command{Use: "rotate NAME", Short: "Replace a token, the admin or join token too, and print the new one", Example: "  huddle tokens rotate join", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, api *client.Client, args []string) (client.Token, error) {
				return api.RotateToken(ctx, args[0])
			}, showSecret),
		asking(&cobra.Command{Use: "revoke NAME", Short: "Make a token worthless; its jobs go on", Example: "  huddle tokens revoke training", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, api *client.Client, args []string) (revoked, error) {
				return revoked{args[0]}, api.RevokeToken(ctx, args[0])
			}, func(w io.Writer, done revoked) { fmt.Fprintln(w, done.Name, "is revoked") }))
	return cmd
}

func auditCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "audit", Short: "Show who changed what", Example: "  huddle audit", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.ChangeList, err error) {
			list.Changes, err = api.Changes(ctx)
			return list, err
		}, func(w io.Writer, list client.ChangeList) {
			for _, change := range slices.Backward(list.Changes) {
				row(w, change.At.Local().Format(time.DateTime), change.Caller, change.Action, change.Subject)
			}
		})
}
