package main

import (
	"encoding"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/cluster"
)

// format is the value of -o.
type format struct {
	chosen  string
	choices []string
}

// outputFlag adds -o. The first choice is the default, and json is always one.
func outputFlag(cmd *cobra.Command, choices ...string) *format {
	f := &format{chosen: choices[0], choices: append(choices, "json")}
	cmd.Flags().VarP(f, "output", "o", "one of "+strings.Join(f.choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.chosen }
func (f *format) Type() string   { return "format" }
func (f *format) isJSON() bool   { return f.chosen == "json" }

func (f *format) Set(choice string) error {
	if !slices.Contains(f.choices, choice) {
		return fmt.Errorf("choose one of %s", strings.Join(f.choices, ", "))
	}
	f.chosen = choice
	return nil
}

// show prints an answer as JSON, or as the text that write writes.
func (f *format) show(answer any, write func(io.Writer)) error {
	if f.isJSON() {
		return printJSON(answer)
	}
	return printText(write)
}

// logger writes to standard error, in JSON if that is the format.
func (f *format) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if f.isJSON() {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// textFlag is a flag of a type that reads and writes itself as text.
type textFlag struct {
	value interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
	kind string
}

func (t textFlag) Set(text string) error { return t.value.UnmarshalText([]byte(text)) }
func (t textFlag) Type() string          { return t.kind }

func (t textFlag) String() string {
	text, _ := t.value.MarshalText()
	return string(text)
}

func budgetFlags(flags *pflag.FlagSet, budget, crossZone *cluster.Bytes, period string) {
	flags.Var(textFlag{budget, "size"}, "probe-budget", "bytes that each node may send in bandwidth tests"+period)
	flags.Var(textFlag{crossZone, "size"}, "cross-zone-budget", "how much of that may go to other zones")
}

func dataNetworkFlag(flags *pflag.FlagSet, network *string) {
	flags.StringVar(network, "data-network", "", "the network that jobs use, as a CIDR or an interface's name")
}

// flagsFromEnvironment lets HUDDLE_DATA_DIR stand for --data-dir, and so on. A flag wins.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := "HUDDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && err == nil {
			if err = cmd.Flags().Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	return err
}
