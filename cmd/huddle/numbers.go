package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/internal/table"
)

const longestDuration = 1000 * 24 * time.Hour

// checkNumber returns the text to give to a flag. It spells out a count such as 1e3,
// and refuses 010, which the flag would read as eight, and a duration out of range.
func checkNumber(flag pflag.Value, text string) (string, error) {
	if length, _ := time.ParseDuration(text); kindOf(flag) == "duration" && (length < 0 || length > longestDuration) {
		return "", fmt.Errorf("must be from 0s to %.0fh", longestDuration.Hours())
	} else if kindOf(flag) != "int" {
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

// kindOf calls whole numbers of any size "int".
func kindOf(flag pflag.Value) string {
	return strings.TrimPrefix(strings.TrimRight(flag.Type(), "0123456789"), "u")
}

type checkedNumber struct{ pflag.Value }

func (c checkedNumber) Set(text string) error {
	text, err := checkNumber(c, text)
	if err != nil {
		return err
	}
	return c.Value.Set(text)
}

// checkNumbers applies checkNumber to the flags of a command, and of those below it.
func checkNumbers(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if kind := kindOf(flag.Value); kind == "int" || kind == "duration" {
			flag.Value = checkedNumber{flag.Value}
		}
	})
	for _, below := range cmd.Commands() {
		checkNumbers(below)
	}
}
