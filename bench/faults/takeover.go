//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/faults"
)

const outageRounds = 20

func seconds(took time.Duration) string { return harness.Seconds(took.Seconds()) }

func timeTakeovers(t *faults.Trial) error {
	harness.Header(fmt.Sprintf("From the loss of the leader, the slowest of %d, until", *repeats),
		"Loss", "another leads (target: 5 s)", "a client's job is stored", "every node is alive")
	for _, blow := range faults.Blows {
		var slowest faults.Takeover
		for range *repeats {
			took, err := t.Strike(blow)
			if err != nil {
				return fmt.Errorf("%v: %w", blow, err)
			}
			slowest = faults.Takeover{Leader: max(slowest.Leader, took.Leader), Client: max(slowest.Client, took.Client), Probes: max(slowest.Probes, took.Probes)}
		}
		harness.Row(blow.String(), seconds(slowest.Leader), seconds(slowest.Client), seconds(slowest.Probes))
	}
	harness.Header("Without the database, the slowest answer", "Loss", "to calls as it goes", "to later calls", "from its return to a whole cluster")
	for _, kind := range []faults.Kind{faults.Kill, faults.Pause, faults.Isolate} {
		outage, err := t.TakeDatabaseAway(kind, outageRounds)
		if err != nil {
			return fmt.Errorf("%v of the database: %w", kind, err)
		}
		harness.Row(string(kind), seconds(outage.First), seconds(outage.Later), seconds(outage.Back))
	}
	return nil
}
