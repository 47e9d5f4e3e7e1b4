package events_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

func TestTimersFireAsFromASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type setting struct {
			timer int
			at    time.Duration
		}
		var clock events.Clock
		var inOrderSet []setting
		timers, fired := make([]events.Timer, 12), -1
		for i := range timers {
			timers[i].Handler = events.Func(func() { fired = i })
		}
		forget := func(timer int) int {
			inOrderSet = slices.DeleteFunc(inOrderSet, func(s setting) bool { return s.timer == timer })
			return timer
		}
		anyTimer := rapid.IntRange(0, len(timers)-1)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				timer, delay := forget(anyTimer.Draw(t, "timer")), time.Duration(rapid.IntRange(0, 5).Draw(t, "delay"))
				inOrderSet = append(inOrderSet, setting{timer, clock.Now + delay})
				clock.After(delay, &timers[timer])
			},
			"stop": func(t *rapid.T) { clock.Stop(&timers[forget(anyTimer.Draw(t, "timer"))]) },
			"step": func(t *rapid.T) {
				if stepped := clock.Step(); stepped != (len(inOrderSet) > 0) {
					t.Fatalf("stepped %v, with %v set", stepped, inOrderSet)
				} else if stepped {
					want := slices.MinFunc(inOrderSet, func(a, b setting) int { return int(a.at - b.at) })
					if got := (setting{forget(fired), clock.Now}); got != want {
						t.Fatalf("%v fired, want %v", got, want)
					}
				}
			},
		})
	})
}
