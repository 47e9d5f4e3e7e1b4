package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/internal/table"
)

// inDecimal spells out a count such as 1e3 for a flag, and refuses 010, which the flag would read as eight.
func inDecimal(flag pflag.Value, text string) (string, error) {
	if !isWhole(flag) {
		return text, nil
	}
	if digits := strings.TrimLeft(text, "+-"); len(digits) > 1 && digits[0] == '0' {
		return "", fmt.Errorf("%.40q is ambiguous: write it in decimal, without the leading zero", text)
	}
	if count, err := table.ParseCount([]byte(text), math.MaxInt32); err == nil {
		return fmt.Sprint(count), nil
	}
	return text, nil
}

func isWhole(flag pflag.Value) bool {
	kind := strings.TrimRight(flag.Type(), "0123456789")
	return kind == "int" || kind == "uint"
}

type decimalFlag struct{ pflag.Value }

func (d decimalFlag) Set(text string) error {
	text, err := inDecimal(d, text)
	if err != nil {
		return err
	}
	return d.Value.Set(text)
}

// countInDecimal makes the flags of a command, and of those below it, read whole numbers as files do.
func countInDecimal(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if isWhole(flag.Value) {
			flag.Value = decimalFlag{flag.Value}
		}
	})
	for _, below := range cmd.Commands() {
		countInDecimal(below)
	}
}
