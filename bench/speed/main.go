//go:build linux

// Command speed times every feature through the library, the command line, REST and the dashboard, on generated inputs
// of a small size, the usual one and ten times that. It needs PostgreSQL and Chromium.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	smallNodes = 8
	larger     = 10
	// mostGrowth allows for a logarithm and for colder caches.
	mostGrowth = 15
)

var (
	only       = regexp.MustCompile("")
	usualNodes = flag.Int("nodes", 128, "the usual cluster's size, with which every input grows")
	loadBinary = harness.BinaryFlag()
	seed       = flag.Uint64("seed", 1, "draws other inputs")
	byCPU      = flag.Bool("cpu", false, "for a busy machine: except for the page, count the processor time of all but PostgreSQL and jobs")
)

// row is one feature through one interface, at each size.
type row struct {
	feature *feature
	through string
	seconds []float64
}

func main() {
	flag.TextVar(only, "only", only, "time only the rows whose \"feature: interface\" matches this `regexp`")
	if flag.Parse(); flag.NArg() > 0 || *usualNodes < smallNodes {
		fmt.Fprintln(os.Stderr, "give flags only, and no fewer nodes than", smallNodes)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var rows []*row
	for i := range features {
		for _, through := range []string{library, command, rest, page} {
			if only.MatchString(features[i].name + ": " + through) {
				rows = append(rows, &row{feature: &features[i], through: through})
			}
		}
	}
	if len(rows) == 0 {
		return fmt.Errorf("-only %s matches no feature", only)
	}
	binary, err := loadBinary()
	if err != nil {
		return err
	}
	var browser context.Context
	if slices.ContainsFunc(rows, func(r *row) bool { return r.through == page }) {
		started, closeBrowser, err := webtest.StartBrowser(ctx)
		defer closeBrowser()
		if browser = started; err != nil {
			return err
		}
	}
	for _, nodes := range []int{smallNodes, *usualNodes, larger * *usualNodes} {
		s, err := newStage(ctx, browser, binary, nodes)
		if err != nil {
			return err
		}
		if err := errors.Join(s.measure(rows), s.close()); err != nil {
			return fmt.Errorf("on %d nodes: %w", nodes, err)
		}
	}
	report(slices.DeleteFunc(rows, func(r *row) bool { return r.seconds == nil }))
	fmt.Printf("The binary has %.1f MB.\n", float64(len(binary))/1e6)
	return nil
}

func report(rows []*row) {
	harness.Header(fmt.Sprintf("Median milliseconds on %d, %d and %d nodes", smallNodes, *usualNodes, larger**usualNodes),
		"Feature", "Usual size", "Through", "Small", "Usual", "Ten times", "Growth")
	marked := 0
	for i, r := range rows {
		cells := []string{"", "", r.through}
		if f := r.feature; i == 0 || f != rows[i-1].feature {
			cells[0], cells[1] = f.name, fmt.Sprint(f.size(*usualNodes), " ", f.unit)
		}
		for _, seconds := range r.seconds {
			cells = append(cells, milliseconds(seconds))
		}
		growth := r.seconds[2] / r.seconds[1]
		verdict := fmt.Sprintf("%.1fx", growth)
		if growth > mostGrowth {
			verdict, marked = "**"+verdict+", faster than its job**", marked+1
		}
		harness.Row(append(cells, verdict)...)
	}
	fmt.Printf("\n%d of %d rows take over %d times as long for %d times the job; the target is none.\n", marked, len(rows), mostGrowth, larger)
}

func milliseconds(seconds float64) string { return fmt.Sprint(cluster.Significant(1000 * seconds)) }
