package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/huddle-sched/huddle/cluster"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printText aligns the tab-separated cells of what write writes.
func printText(write func(io.Writer)) error {
	buffered := bufio.NewWriter(os.Stdout) // A tabwriter writes each cell by itself.
	w := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	write(w)
	return cmp.Or(w.Flush(), buffered.Flush())
}

// row writes one line of cells. Text from a node cannot move the cursor or break the table.
func row(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = fmt.Sprint(cell); strings.ContainsFunc(texts[i], unicode.IsControl) {
			texts[i] = strconv.Quote(texts[i])
		}
	}
	fmt.Fprintln(w, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// teller returns a function that writes progress to standard error, without repeats.
func teller() func(string) {
	var last string
	return func(text string) {
		if text != last && text != "" {
			fmt.Fprintln(os.Stderr, harmless(text))
			last = text
		}
	}
}

func seconds(s float64) string {
	if s >= 1 || s == 0 {
		return strconv.FormatFloat(cluster.Significant(s), 'f', -1, 64) + " s"
	}
	return cluster.Microseconds(s * 1e6).String()
}

func ago(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return max(0, time.Since(at)).Round(time.Second).String() + " ago"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
