//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/faults"
)

const (
	soakKeep    = "100"
	soakSamples = 80
	// A figure is flat if its least in the last quarter is within these margins of its most in the second.
	// The first quarter is for warming up.
	quarters            = 4
	margin, leastMargin = 1.1, 2
	megabyte            = 1 << 20
)

// growsAtFirst are the tables of history, which fill for two hours before their oldest rows expire.
var growsAtFirst = []string{"node_history", "link_history"}

type figures map[string]float64

func soak(t *faults.Trial) error {
	series, finish := map[string][]float64{}, t.Work()
	ticker := time.NewTicker(*length / soakSamples)
	defer ticker.Stop()
	for sample := 1; sample <= soakSamples; sample++ {
		<-ticker.C
		now := figures{}
		if err := errors.Join(now.ofDaemons(t), now.ofLeader(t), now.ofTables(t)); err != nil {
			return err
		}
		for name, figure := range now {
			series[name] = append(series[name], figure)
		}
		if sample%(soakSamples/quarters) == 0 {
			fmt.Fprintln(os.Stderr, sample, "of", soakSamples, "samples")
		}
	}
	finish()
	t.Settle()
	history := t.History()
	harness.Header(fmt.Sprintf("Least to most in each quarter of %v, over %d jobs and %d reservations, with --keep %s", *length, len(history.Submissions), len(history.Holds), soakKeep),
		"Figure", "1", "2", "3", "4", "Flat (target: yes)")
	problems := history.Troubles
	for _, name := range slices.Sorted(maps.Keys(series)) {
		if !showSeries(name, series[name]) {
			problems = append(problems, name+" grows")
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	return nil
}

func showSeries(name string, series []float64) (passes bool) {
	parts, cells := slices.Collect(slices.Chunk(series, soakSamples/quarters)), []string{name}
	for _, part := range parts {
		cells = append(cells, fmt.Sprintf("%.4g to %.4g", slices.Min(part), slices.Max(part)))
	}
	flat, verdict := slices.Min(parts[quarters-1]) <= max(margin*slices.Max(parts[1]), slices.Max(parts[1])+leastMargin), "yes"
	if passes = flat || slices.ContainsFunc(growsAtFirst, func(table string) bool { return strings.Contains(name, table) }); !passes {
		verdict = "NO"
	} else if !flat {
		verdict = "not until it is 2 hours old"
	}
	harness.Row(append(cells, verdict)...)
	return passes
}

// ofDaemons sums over the daemons of each role.
func (f figures) ofDaemons(t *faults.Trial) error {
	notes, err := t.Notes()
	f["probes: cgroups"] = float64(len(faults.Cgroups(notes)))
	for _, d := range slices.Concat(t.Servers, t.Probes) {
		process, findErr := procfs.NewProc(d.Process().Pid)
		if findErr != nil {
			return fmt.Errorf("%v has ended: %w", d, findErr)
		}
		stat, statErr := process.Stat()
		descriptors, descriptorsErr := process.FileDescriptorsLen()
		used, diskErr := d.DiskUsed()
		err = errors.Join(err, statErr, descriptorsErr, diskErr)
		role := string(d.Role) + "s: "
		f[role+"own resident memory, MiB"] += float64(d.Memory()) / megabyte
		f[role+"threads"] += float64(stat.NumThreads)
		f[role+"descriptors"] += float64(descriptors)
		f[role+"data directories, KiB"] += float64(used >> 10)
		f["probes: spools"] += float64(len(d.Launches()))
	}
	return err
}

func (f figures) ofLeader(t *faults.Trial) error {
	return t.Servers[0].Ask(faults.Patience, http.MethodGet, "/metrics", "", func(response *http.Response) error {
		text, err := io.ReadAll(response.Body)
		for metric, name := range map[string]string{"go_goroutines": "leader: goroutines", "go_memstats_next_gc_bytes": "leader: heap goal, MiB"} {
			_, rest, _ := strings.Cut(string(text), "\n"+metric+" ")
			var figure float64
			if _, missing := fmt.Sscan(rest, &figure); missing != nil {
				return errors.Join(err, fmt.Errorf("/metrics lacks %s", metric))
			}
			f[name] = figure
		}
		f["leader: heap goal, MiB"] /= megabyte
		return err
	})
}

// ofTables counts every table's rows, and the size on disk of all but history.
func (f figures) ofTables(t *faults.Trial) error {
	rows, err := t.SQL(`
		SELECT relname, (xpath('//count/text()', query_to_xml('SELECT count(*) FROM ' || relname, false, true, '')))[1], pg_total_relation_size(relid)
		FROM pg_stat_user_tables`)
	for row := range strings.FieldsSeq(rows) {
		cells := strings.Split(row, "|")
		count, _ := strconv.ParseFloat(cells[1], 64)
		size, _ := strconv.ParseFloat(cells[2], 64)
		if f["rows of "+cells[0]] = count; !slices.Contains(growsAtFirst, cells[0]) {
			f["tables but history, 100 KiB"] += size / (100 << 10)
		}
	}
	return err
}
