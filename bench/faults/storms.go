//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/faults"
)

// The cluster must heal after each storm, so that no later fault hides what an earlier one left.
var storm = faults.Storm{Faults: 40, Every: 1800 * time.Millisecond, Longest: 8 * time.Second, Loss: 60 * time.Second}

func weatherStorms(t *faults.Trial) error {
	var slowest time.Duration
	began := time.Now()
	for made, storms := 0, 0; made < *count && len(t.History().Violations()) == 0; made, storms = made+storm.Faults, storms+1 {
		storm.Faults = min(storm.Faults, *count-made)
		storm.SparesLeader = storms%2 == 1
		healing := t.Weather(storm)
		slowest = max(slowest, healing)
		fmt.Fprintf(os.Stderr, "%d faults after %v; whole again in %v\n", made+storm.Faults, time.Since(began).Round(time.Second), healing.Round(time.Millisecond))
	}
	history := t.History()
	kinds, endings, acknowledged := map[string]int{}, map[string]int{}, 0
	for _, fault := range history.Faults {
		kinds[fmt.Sprint(fault.Role, ": ", fault.Kind)]++
	}
	for _, job := range history.Jobs {
		endings[strings.TrimSuffix(fmt.Sprint(job.State, ": ", regexp.MustCompile(`\d+(-\w+)?`).ReplaceAllString(job.Reason, "#")), ": ")]++
	}
	for _, submission := range history.Submissions {
		if submission.Acknowledged {
			acknowledged++
		}
	}
	tally("Faults", kinds)
	tally("How the jobs ended", endings)
	violations := history.Violations()
	harness.Header(fmt.Sprint("Seed ", *seed), "Figure", "Measured", "Target")
	harness.Row("faults", fmt.Sprint(len(history.Faults)), "200")
	harness.Row("submissions acknowledged", fmt.Sprint(acknowledged, " of ", len(history.Submissions)), "")
	harness.Row("jobs that began on others' CPUs", fmt.Sprint(history.TimeShared()), "")
	harness.Row("reservations", fmt.Sprint(len(history.Holds)), "")
	harness.Row("longest from a storm's end to a whole cluster", seconds(slowest), "")
	harness.Row("violations", fmt.Sprint(len(violations)), "0")
	if len(violations) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(history)
	return errors.Join(errors.New(strings.Join(violations, "\n")), save("huddle-faults-*.json", encoded))
}

func tally(title string, counts map[string]int) {
	harness.Header(title, "Kind", "Count")
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		harness.Row(kind, fmt.Sprint(counts[kind]))
	}
}
