//go:build linux

package runner

import (
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/gang"
)

const (
	slice  = 50 * time.Millisecond
	asleep = "exec sleep 600"
)

func (n *node) takeTurns(rows ...[]string) {
	n.orders.Timetable = protocol.Timetable{Slice: slice, Rows: rows, Reference: protocol.Peer{ID: "here"}}
	n.obey()
}

func (n *node) frozen(id string) bool {
	group, running := n.group(id)
	return running && group.Frozen()
}

func (n *node) awaitTurns(first, second string) {
	n.t.Helper()
	eventually(n.t, first+" has the CPU", func() bool { return !n.frozen(first) && n.frozen(second) })
	eventually(n.t, second+" has the CPU", func() bool { return n.frozen(first) && !n.frozen(second) })
}

func TestJobsOnOneCPUTakeTurnsAndAreThawedWithoutTheirProbe(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		n.takeTurns([]string{"a"}, []string{"b"})
		n.launch("a", script(1, asleep))
		n.launch("b", script(1, "setsid sleep 600 & wait"))
		n.awaitTurns("a", "b")
		a, _ := n.group("a")
		b, _ := n.group("b")
		if n.stop(); a.Frozen() || b.Frozen() {
			t.Error("a job stays frozen")
		}
		n.start()
		n.awaitTurns("a", "b")
	})
}

func TestAJobIsThawedWhileItsProbeHangs(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		n.orders.Timetable = protocol.Timetable{Slice: 100_000 * time.Hour, Rows: [][]string{{"b"}, {"a"}}, Reference: protocol.Peer{ID: "here"}}
		n.launch("a", script(1, asleep))
		n.launch("b", script(1, asleep))
		eventually(t, "a waits for a turn", func() bool { return n.frozen("a") })
		a, _ := n.group("a")
		func() {
			n.Runner.mu.Lock()
			defer n.Runner.mu.Unlock()
			eventually(t, "a is thawed", func() bool { return !a.Frozen() })
		}()
		n.takeTurns([]string{"a"}, []string{"b"})
		n.awaitTurns("a", "b")
	})
}

func TestAFrozenJobCanBeCancelled(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		n.launch("a", script(1, asleep))
		n.launch("b", script(1, `trap 'echo asked; exit' TERM; sleep 600 & echo $$; wait`))
		n.printedIDs("b")
		n.orders.Timetable = protocol.Timetable{Slice: 1 << 60, Rows: [][]string{{"a"}, {"b"}}, Reference: protocol.Peer{ID: "here"}}
		n.obey()
		eventually(t, "b waits", func() bool { return n.frozen("b") })
		if n.cancel("b"); !regexp.MustCompile(`asked\n$`).MatchString(n.written("b", 0, false)) {
			t.Error("the job never saw SIGTERM")
		}
	})
}

// diary is a Hook that writes a letter for each call.
type diary struct {
	mu    sync.Mutex
	calls map[string]string
}

func (d *diary) note(launch, letter string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls[launch] += letter
}

func (d *diary) of(launch string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[launch]
}

func (d *diary) Join(launch string, _ protocol.Spec, _, _ int) ([]string, error) {
	d.note(launch, "J")
	return []string{"POOL=" + launch}, nil
}
func (d *diary) BeforeFreeze(launch string, _ time.Time) { d.note(launch, "b") }
func (d *diary) UsesBuffers(launch string) bool          { return launch == "a" }
func (d *diary) Frozen(launch string)                    { d.note(launch, "f") }
func (d *diary) BeforeThaw(launch string)                { d.note(launch, "t") }
func (d *diary) Leave(launch string) string              { d.note(launch, "L"); return "farewell" }

func TestTheHookFollowsOnlyGangsThatContend(t *testing.T) {
	t.Parallel()
	hook := &diary{calls: map[string]string{}}
	n := newNode(t, func(c *Config) { c.Hook = hook })
	n.takeTurns([]string{"a", "alone", "local1"}, []string{"b", "local2"})
	for id, cpu := range map[string]int{"a": 0, "b": 0, "alone": 1, "local1": 2, "local2": 2} {
		spec := script(1, "echo $POOL; "+asleep)
		if spec.CPUs[0] = cpu; cpu == 2 {
			spec.Cosched = "local"
		}
		n.launch(id, spec)
	}
	eventually(t, "freezes are confirmed", func() bool {
		return regexp.MustCompile("f.*f").MatchString(hook.of("a")) && n.written("a", 0, false) != ""
	})
	n.cancel("a")
	if calls := hook.of("a") + " " + hook.of("b"); !regexp.MustCompile(`^J(bf?t)+L J(bt)+$`).MatchString(calls) {
		t.Errorf("the calls were %s", calls)
	}
	if got := fmt.Sprint(hook.of("alone"), hook.of("local1"), hook.of("local2"), n.written("a", 0, false), n.written("a", protocol.NoRank, true)); got != "JJJa\nfarewell\n" {
		t.Errorf("got %q", got)
	}
}

func TestANodeSwitchesByTheReferencesClockOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	// On its own clock, the node would give the long turn to the other job.
	const longTurn = 1 << 58
	n := newNode(t, func(c *Config) { c.Node, c.Clock = "follower", gang.Clock{Offset: longTurn, Drift: 1e-4} })
	n.orders.Timetable = protocol.Timetable{Slice: longTurn, Rows: [][]string{{"a"}, {"b"}}, Reference: protocol.Peer{ID: "here"}}
	n.launch("a", script(1, asleep))
	n.launch("b", script(1, asleep))
	if eventually(t, "it reports trouble", func() bool { return n.trouble() != "" }); n.frozen("a") || n.frozen("b") {
		t.Error("a job is frozen by an unknown clock")
	}
	n.follow(newNode(t))
	followsReference := func() bool { return n.trouble() == "" && !n.frozen("a") && n.frozen("b") }
	eventually(t, "it follows the reference", followsReference)
	n.follow(nil)
	n.stop()
	n.start()
	eventually(t, "it goes on after a restart", followsReference)
}

func (n *node) follow(reference *node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reference = reference
}

func (n *node) trouble() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.report.Trouble
}
