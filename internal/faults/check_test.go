//go:build linux

package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

// sound has a node that is exactly full: two jobs of two ranks take turns on two CPUs, and a reservation holds the others.
func sound() (h History) {
	h.Holds = []Hold{{ID: "r", Hosts: slices.Repeat([]string{"n"}, CPUs-2), From: second(0), To: second(9)}}
	for _, name := range []string{"a", "b"} {
		h.Submissions = append(h.Submissions,
			Submission{Name: name, Ranks: 2, Lines: 2, Acknowledged: true, Told: client.Succeeded, Output: map[int]string{0: "line 0\nline 1\n", 1: "line 0\nline 1\n"}})
		h.Jobs = append(h.Jobs, client.Job{ID: name, Name: name, State: client.Succeeded, Hosts: []string{"n", "n"}})
		for rank := range 2 {
			h.Notes = append(h.Notes, Note{Event: "start", Name: name, Rank: rank, Node: "n", At: second(1)}, Note{Event: "end", Name: name, Rank: rank, Node: "n", At: second(5)})
		}
	}
	return h
}

func TestTheCheckerFindsEachBrokenPromise(t *testing.T) {
	if got := sound().Violations(); len(got) > 0 || sound().TimeShared() == 0 {
		t.Fatalf("in a sound history: %v", got)
	}
	goesDown := func(h *History) {
		h.Jobs[0].State, h.Jobs[0].Reason, h.Submissions[0].Told = client.Failed, "n went down", client.Failed
		h.Faults = []Inflicted{{Kind: Isolate, Role: Probe, Host: "n", From: second(2), To: second(10)}}
	}
	for _, c := range []struct {
		want  string
		spoil func(*History)
	}{
		{"a was acknowledged or ran, and is lost", func(h *History) { h.Jobs = h.Jobs[1:] }},
		{"a was submitted once", func(h *History) { h.Jobs = append(h.Jobs, h.Jobs[0]) }},
		{"a started twice", func(h *History) { h.Notes = append(h.Notes, h.Notes[0]) }},
		{"a never ended", func(h *History) { h.Jobs[0].State = client.Running }},
		{"a is succeeded, which is not", func(h *History) { h.Submissions[0].Cancelled = true }},
		{"a succeeded, and rank 0 did not", func(h *History) { h.Notes[1].Event = "tick" }},
		{"a ran rank 0 on m", func(h *History) { h.Notes[0].Node = "m" }},
		{"its reader got", func(h *History) { h.Submissions[0].Output[1] = "line 0\n" }},
		{"its reader got", func(h *History) { h.Submissions[0].Output[1] = "line 0\nline 0\nline 1\n" }},
		{"no fault explains why", goesDown},
		{"given twice", func(h *History) { h.Submissions[0].Exclusive = true }},
		{"given twice", func(h *History) {
			h.Holds = append(h.Holds, Hold{Hosts: []string{"n"}, From: second(4), To: second(6)})
		}},
		{"reservation r was acknowledged", func(h *History) { h.Holds[0].Lost = true }},
	} {
		h := sound()
		if c.spoil(&h); !strings.Contains(strings.Join(h.Violations(), "\n"), c.want) {
			t.Errorf("want %q, got %q", c.want, h.Violations())
		}
	}
	h := sound()
	goesDown(&h)
	if h.Faults[0].To = second(60); len(h.Violations()) > 0 {
		t.Errorf("a node that is away for a minute may go down: %v", h.Violations())
	}
}
