package jobs

import (
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/server/state"
)

func TestAJobWithNoRoomIsToldWhatKeepsItFromNodes(t *testing.T) {
	for _, c := range []struct {
		runAs      []string
		user, want string
	}{
		{[]string{""}, "", "start the probes with --run-as"},
		{[]string{"submitter"}, "", "names no Unix user"},
		{[]string{"submitter", "self"}, "", "names no Unix user"},
		{[]string{"submitter", "self"}, "ada", "have no room for it"},
		{[]string{"", "self"}, "", "have no room for it"},
	} {
		var p plan
		for _, who := range c.runAs {
			p.floor.Workers = append(p.floor.Workers, state.Worker{RunAs: who})
		}
		if got := p.explainNoRoom(c.user); !strings.Contains(got, c.want) {
			t.Errorf("on nodes that run as %q, the job of %q hears %q, want %q", c.runAs, c.user, got, c.want)
		}
	}
}
