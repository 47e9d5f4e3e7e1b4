package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
)

// findToken returns the token in the environment, or else that of the user's local server.
func findToken() (found token.Token, err error) {
	secret, source := os.Getenv("HUDDLE_TOKEN"), "HUDDLE_TOKEN"
	if secret == "" {
		if secret, source, err = server.LocalToken(); err != nil {
			return found, fmt.Errorf("no server is known: set HUDDLE_TOKEN to the text of its admin.token, or start one with `huddle server` (%w)", err)
		}
	}
	if found, err = token.Parse(secret); err != nil {
		return found, badInput{fmt.Errorf("%s: %w", source, err)}
	}
	return found, nil
}

// connect returns a client for that token's server.
func connect() (*client.Client, error) {
	found, err := findToken()
	if err != nil {
		return nil, err
	}
	api, err := client.New(found.Encode(), os.Getenv("HUDDLE_SERVER"))
	if err != nil {
		return nil, badInput{fmt.Errorf("HUDDLE_SERVER: %w", err)}
	}
	return api, nil
}

// asking makes cmd one that asks the server one thing, and shows the answer as JSON or as text.
func asking[Answer any](cmd *cobra.Command, ask func(context.Context, *client.Client, []string) (Answer, error), show func(io.Writer, Answer)) *cobra.Command {
	output := outputFlag(cmd, "table")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		api, err := connect()
		if err != nil {
			return err
		}
		answer, err := ask(cmd.Context(), api, args)
		if err != nil {
			return err
		}
		return output.show(answer, func(w io.Writer) { show(w, answer) })
	})
	return cmd
}
