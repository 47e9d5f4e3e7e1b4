package simulator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
)

// Both have two nodes of two processors at half speed, 2 MB/s, and 1 ms of start-up between nodes.
const (
	olderConfiguration = `SDDFA
#1:
"environment information" {
   // "number_of_nodes" "How many"
   int "number_of_nodes";
};;
"environment information" {"m", 0, "", 2, 2.0, 0, 1};;
"node information" {0, 0, "", 2, 0.5, 0.0, 0.0, 0, 1, 1, 0.001, 1, 1, 0.0 };;
"node information" {0, 1, "", 2, 0.5, 0.0, 0.0, 0, 1, 1, 0.001, 1, 1, 0.0 };;
"mapping information" {"app.dim", 3, [3] {0,1,0}};;`
	newerConfiguration = `#DIMEMAS_CONFIGURATION
/* "node information" { 1: int "machine" };; */
"environment information" {"", 0, "", 2, 2.0, 0, 1};;
"multi node information" {0, 2, "", 2, 0.5, 0.0, 0.0, 1, 1, 0, 0.001, 1, 1, 0.0};;
"predefined mapping information" {"", "INTERLEAVED"};;`
)

func TestDimemasModel(t *testing.T) {
	const application = `#DIMEMAS:"app.dim":0:3(1,1,1),1; d:1:1:3:0:1:2;
		1:0:0:0.010; 10:0:0:0:1:0:0:0:0; 2:0:0:2:-1:999999:5:1:0; 2:0:0:1:-1:1048576:5:1:1; 1:0:0:0.1;
		10:1:0:0:1:0:0:0:0; 3:1:0:0:-1:1048576:5:1:0; 1:1:0:0.002;
		10:2:0:0:1:0:0:0:0; 3:2:0:0:-1:999999:5:1:0`
	// Computing, the barrier's two phases, the start-up, a megabyte, and computing again.
	want := 20*ms + 2*ms + ms + 500*ms + 4*ms
	for _, text := range []string{olderConfiguration, newerConfiguration, strings.ReplaceAll("\ufeff"+olderConfiguration, "\n", "\r\n")} {
		config := star(t, 1, 1)
		config.Platform = must(simulator.ReadDimemas(strings.NewReader(text)))(t)
		var senderEnd time.Duration
		config.Observe = func(span simulator.Span) {
			if span.Rank == 0 {
				senderEnd = span.End
			}
		}
		if got := run(t, config, application).Makespan; got != want || senderEnd != 223*ms {
			t.Errorf("took %v, want %v; the sender, which need not wait for the arrival, ended at %v", got, want, senderEnd)
		}
	}
}

func TestPredefinedMappings(t *testing.T) {
	platform := must(simulator.ReadDimemas(strings.NewReader(strings.Replace(newerConfiguration, "INTERLEAVED", "2 TASKS_PER_NODE", 1))))(t)
	if got := platform.Mapping(4); !slices.Equal(got, []int{0, 0, 1, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestBadConfigurations(t *testing.T) {
	for text, want := range map[string]string{
		"{}": "needs an",
		strings.Replace(newerConfiguration, "0.5", "-0.5", 1):       `"multi node information": "-0.5" is not a number from 0`,
		strings.Replace(newerConfiguration, "2.0, 0, 1", "2", 1):    "has 3 numbers, and needs 5",
		strings.Replace(newerConfiguration, "{0, 2,", "{0,1e9,", 1): "at most 200000 nodes",
		newerConfiguration + newerConfiguration:                     "only one machine",
	} {
		if _, err := simulator.ReadDimemas(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReadDimemas(f *testing.F) {
	f.Add(olderConfiguration)
	f.Add(newerConfiguration)
	f.Fuzz(func(t *testing.T, text string) {
		platform, err := simulator.ReadDimemas(strings.NewReader(text))
		if err != nil {
			return
		}
		config := star(t, 1, 1)
		config.Platform = platform
		if result, err := simulator.Run(t.Context(), jobs(t, everyRank(3, "compute 1", "barrier")), config); err == nil && result.Makespan < 0 {
			t.Errorf("took %v", result.Makespan)
		}
	})
}

// FuzzTraces runs whatever the readers accept.
func FuzzTraces(f *testing.F) {
	f.Add("0 init 1\n0 isend 1 0 9\n0 waitall\n1 recv -333 0 9\n0 alltoallv 2 1 1 2 1 1 0 0\n1 gatherv 1 1 1 0 0 0\n0 bcast 1 1\n1 reduce 1 1 0\n")
	f.Add("#DIMEMAS:\"a\":0:2(1,1),1\nd:1:1:2:1:0\n2:0:0:1:-1:9:1:1:3\n3:1:0:0:9:1:1:1\n3:1:0:0:9:1:1:2\n10:0:0:1:1:1:0:8:0\n10:1:0:10:1:0:0:8:0:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		read, err := trace.Read(strings.NewReader(text), 1<<16)
		if err != nil {
			return
		}
		result, err := simulator.Run(t.Context(), []simulator.Job{{Trace: read}}, star(t, 4, 1))
		if err == nil && (result.Jobs[0].End != result.Makespan || result.Makespan < 0) {
			t.Errorf("got %+v", result)
		}
	})
}
