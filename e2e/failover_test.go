//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/faults"
	"github.com/huddle-sched/huddle/internal/lab"
)

// severalServers starts them on one PostgreSQL, with probes that run jobs.
func severalServers(t *testing.T, servers, probes int) *faults.Cluster {
	t.Helper()
	config := faults.Config{Servers: servers, Probes: probes}
	c, err := faults.Start(up(t, config.Lab(), faults.Programs...), config)
	t.Cleanup(func() {
		if must(t, c.Close()); t.Failed() {
			t.Log(c.Logs())
		}
	})
	must(t, err)
	return c
}

func TestAnAttachedRunOutlastsEveryLossOfTheLeader(t *testing.T) {
	c := severalServers(t, 2, 2)
	const counter = `i=0; until [ -e stop ]; do echo $((i += 1)); sleep 0.2; done; echo end`
	host, command := c.Huddle("run", "--", "sh", "-c", counter)
	attached, err := c.Start(host, append([]string{"sh", "-c", `"$@" 2>/dev/null; echo "status $?"`, "sh"}, command...)...)
	must(t, err)
	awaitOutput := func(text string) {
		must(t, lab.Await(patience, func() error {
			if !strings.Contains(attached.Log(), text) {
				return fmt.Errorf("huddle run has printed only %q", attached.Log())
			}
			return nil
		}))
	}
	awaitOutput("1\n")
	for _, blow := range []faults.Blow{{Kind: faults.Kill}, {Kind: faults.Pause, InCommit: true}, {Kind: faults.CutDatabase}, {Kind: faults.CutProbes}} {
		if _, err := c.Strike(blow); err != nil {
			t.Fatalf("%v: %v", blow, err)
		}
	}
	must(t, c.Write("stop", nil))
	awaitOutput("status")
	var want string
	for line := range strings.Count(attached.Log(), "\n") - 2 {
		want += fmt.Sprintln(line + 1)
	}
	if got := attached.Log(); got != want+"end\nstatus 0\n" {
		t.Errorf("lines are missing or repeated: %q", got)
	}
}

func TestWithoutTheDatabaseMemoryAnswersAndTheRestIsRefused(t *testing.T) {
	c := severalServers(t, 2, 2)
	for _, kind := range []faults.Kind{faults.Kill, faults.Pause} {
		if _, err := c.TakeDatabaseAway(kind, 1); err != nil {
			t.Fatalf("%v: %v", kind, err)
		}
	}
}
