package doctor

import (
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
)

func TestEachTroubleIsNamedWithItsNode(t *testing.T) {
	var report Report
	report.Nodes([]client.NodeCheck{
		{Name: "n1", Answers: true, Gossips: true, ClockSkew: 0.4},
		{Name: "n2", Answers: true, Gossips: true, ClockSkew: -90},
	}, []client.Node{
		{Name: "n1", Runnable: true, Enforces: []string{"memory"}},
		{Name: "n2", Runnable: true, Enforces: []string{"freezer", "memory"}},
		{Name: "declared"},
	})
	var warnings []string
	for _, finding := range report.Findings {
		if finding.Verdict != Fine {
			warnings = append(warnings, finding.Check+": "+finding.Detail)
		}
	}
	want := []string{"clocks: skewed: n2 is 1m30s behind the server;", "freezer: missing on n1,"}
	if !slices.EqualFunc(warnings, want, strings.HasPrefix) || report.HasProblem() {
		t.Errorf("got %q", warnings)
	}
}
