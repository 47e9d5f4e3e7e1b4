//go:build linux

package gang

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/internal/protocol"
)

func drawDuration(t *rapid.T, label string, least, most time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(least), int64(most)).Draw(t, label))
}

func TestTheTrueOffsetIsAlwaysWithinTheEstimatesError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offset, drift := drawDuration(t, "offset", -1000*time.Hour, 1000*time.Hour), rapid.Float64Range(-mostDrift, mostDrift).Draw(t, "drift")
		truth := func(now time.Duration) time.Duration { return offset + scale(now, drift) }
		var estimate Estimate
		var now time.Duration
		for range rapid.IntRange(1, 100).Draw(t, "readings") {
			now += drawDuration(t, "pause", time.Millisecond, 5*time.Second)
			bound := drawDuration(t, "error", time.Microsecond, 20*time.Millisecond)
			estimate.add(Reading{now, truth(now) + drawDuration(t, "miss", -bound, bound), bound})
			later := now + drawDuration(t, "later", 0, time.Minute)
			if got := estimate.at(later); (got.Offset - truth(later)).Abs() > got.Error+time.Microsecond {
				t.Fatalf("the offset is %v, and is taken for %+v", truth(later), got)
			}
		}
	})
}

func TestALearnedDriftCarriesTheEstimateForMinutes(t *testing.T) {
	const drift, noise = 200e-6, 50 * time.Microsecond
	var estimate Estimate
	for second := range time.Duration(3600) {
		estimate.add(Reading{second * time.Second, scale(second*time.Second, drift) + (second%3-1)*noise, noise})
	}
	if got := estimate.at(time.Hour + 5*time.Minute); got.Error > 2*time.Millisecond {
		t.Errorf("after five minutes alone the estimate is %+v", got)
	}
	estimate.add(Reading{2 * time.Hour, -time.Hour, noise})
	if got := estimate.at(2 * time.Hour); got.Offset != -time.Hour {
		t.Errorf("after the reference's restart the estimate is %+v", got)
	}
}

func TestAReadingBoundsItsOwnError(t *testing.T) {
	dial := func(context.Context, protocol.Peer) (net.Conn, error) {
		near, far := net.Pipe()
		go Clock{Offset: time.Hour}.Answer(far)
		return near, nil
	}
	reading, err := Clock{Offset: -time.Minute}.read(t.Context(), dial, protocol.Peer{})
	if err != nil || (reading.Offset-time.Hour-time.Minute).Abs() > reading.Error+1 {
		t.Errorf("the reading is %+v, %v", reading, err)
	}
}

func TestATimetableTakesOverAtItsTurn(t *testing.T) {
	table := func(from int64, rows ...string) (timetable protocol.Timetable) {
		for _, row := range rows {
			timetable.Rows = append(timetable.Rows, strings.Split(row, ""))
		}
		timetable.From, timetable.Slice = from, time.Second
		return timetable
	}
	for _, c := range []struct {
		name  string
		given []protocol.Timetable
		// want lists who runs in the turns from 0 on.
		want string
	}{
		{"a newcomer waits", []protocol.Timetable{table(0, "a", "b"), table(3, "a", "b", "c")}, "a b a a b c"},
		{"the later orders win", []protocol.Timetable{table(0, "a", "bc"), table(2, "c", "ab"), table(2, "b", "ac")}, "a bc b ac"},
		{"each has its time", []protocol.Timetable{table(0, "a", "bc"), table(1, "c", "ab"), table(3)}, "a ab c abc"},
		{"no one is left out for ever", []protocol.Timetable{table(0, "a", "b")}, "ac bc"},
		{"a start on a clock that is gone", []protocol.Timetable{table(0, "a", "bc"), table(1e6, "bc", "a")}, "bc a"},
	} {
		var held timetables
		for _, next := range c.given {
			held = held.with(next)
		}
		got := make([]string, len(strings.Fields(c.want)))
		for turn := range got {
			held = held.since(int64(turn))
			for _, launch := range []string{"a", "b", "c"} {
				if held.allow(launch, int64(turn)) {
					got[turn] += launch
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: the turns go to %q, want %q", c.name, got, c.want)
		}
	}
}

// flag stands for processes. The Switcher's lock guards it.
type flag struct{ frozen bool }

func (f *flag) Freeze()      { f.frozen = true }
func (f *flag) Thaw()        { f.frozen = false }
func (f *flag) Frozen() bool { return f.frozen }

func TestAClockThatIsTooUncertainThawsAllUntilItIsGoodAgain(t *testing.T) {
	reference := protocol.Peer{ID: "there"}
	s := New(Config{Node: "here", OnTrouble: func() {}, OnEstimate: func(string, Estimate) {}})
	s.SetTimetable(protocol.Timetable{Slice: time.Hour, Rows: [][]string{{"a"}, {"b"}}, Reference: reference})
	a, b := &flag{}, &flag{}
	s.Add("a", a, []int{0, 1}, true)
	s.Add("b", b, []int{1}, true)
	defer s.Remove("a")
	for _, c := range []struct {
		offset, bound time.Duration
		switching     bool
	}{{0, 5 * time.Minute, true}, {time.Hour, 7 * time.Minute, false}, {time.Hour, time.Minute, true}} {
		s.addReading(reference, Reading{s.Clock.Now(), c.offset, c.bound})
		s.mu.Lock()
		if (a.frozen != b.frozen) != c.switching || (a.frozen && b.frozen) || (s.trouble == "") != c.switching {
			t.Errorf("with an error of %v: frozen %v and %v, trouble %q", c.bound, a.frozen, b.frozen, s.trouble)
		}
		s.mu.Unlock()
	}
}
