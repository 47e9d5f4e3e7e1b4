//go:build linux

// Command dashboard times the first drawing of every view in Chromium, on busy clusters of three sizes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/web/webtest"
)

const targetSeconds = 1

var (
	sizes   = []int{8, 128, 1024}
	repeats = flag.Int("repeats", 3, "how often to load each view")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() > 0 || *repeats < 1 {
		return errors.New("give flags only, and at least one repeat")
	}
	browser, closeBrowser, err := webtest.StartBrowser(ctx)
	defer closeBrowser()
	if err != nil {
		return err
	}
	columns := []string{"View"}
	seconds := make([][]float64, len(sizes))
	var views []view
	for i, nodes := range sizes {
		columns = append(columns, fmt.Sprintf("%d nodes, %d jobs queued", nodes, queuedPerNode*nodes))
		fmt.Fprintln(os.Stderr, columns[i+1])
		err := withBusyCluster(ctx, nodes, func(address, token string, filled []view) (err error) {
			views = filled
			seconds[i], err = timeViews(browser, address, token, views)
			return err
		})
		if err != nil {
			return err
		}
	}
	harness.Header("The first drawing of each view, with nothing cached", columns...)
	for row, view := range views {
		cells := []string{view.name}
		for _, column := range seconds {
			cells = append(cells, harness.Seconds(column[row]))
		}
		harness.Row(cells...)
	}
	fmt.Printf("\nThe slowest view takes %s; the target is %d s.\n", harness.Seconds(slices.Max(slices.Concat(seconds...))), targetSeconds)
	return nil
}

// timeViews returns each view's median time.
func timeViews(browser context.Context, address, token string, views []view) (medians []float64, err error) {
	if _, err := scene.Load(browser, address+"/#token="+token); err != nil {
		return nil, err
	}
	for _, view := range views {
		times := make([]float64, *repeats)
		for i := range times {
			if times[i], err = scene.Load(browser, address+"/#/"+view.route); err != nil {
				return nil, fmt.Errorf("%s: %w", view.name, err)
			}
		}
		medians = append(medians, harness.Median(times))
	}
	return medians, nil
}
