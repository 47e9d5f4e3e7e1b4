//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/faults"
)

const flood = 2000

func seconds(took time.Duration) string { return harness.Seconds(took.Seconds()) }

func timeTakeovers(t *faults.Trial) error {
	harness.Header(fmt.Sprintf("From the loss of the leader, the slowest of %d, until", *repeats),
		"Loss", "another leads (target: 5 s, if the leader is lost)", "a client's job is stored", "every node is alive")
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
	harness.Header("Without the database", "Loss", "slowest answer as it goes", "slowest answer later",
		fmt.Sprint("leader's growth under ", cluster.Bytes(flood*faults.FloodBytes).Rounded(), " of submissions"), "from its return to a whole cluster")
	for _, kind := range []faults.Kind{faults.Kill, faults.Pause, faults.Isolate} {
		outage, err := t.TakeDatabaseAway(kind, flood)
		if err != nil {
			return fmt.Errorf("%v of the database: %w", kind, err)
		}
		harness.Row(string(kind), seconds(outage.First), seconds(outage.Later), fmt.Sprint(outage.Growth.Rounded()), seconds(outage.Back))
	}
	return nil
}
