package state

import (
	"testing"
	"time"
)

func TestNoOneWrongClockShortensAReservation(t *testing.T) {
	const term, left = time.Hour, 20 * time.Minute
	if got := remaining(left, left+time.Millisecond, term); got != left {
		t.Errorf("with clocks that agree, %v is left", got)
	}
	for _, step := range []time.Duration{10 * time.Second, time.Hour, -time.Hour, 1000 * time.Hour} {
		for _, got := range []time.Duration{remaining(left-step, left, term), remaining(left, left-step, term)} {
			if got < left-time.Second || got > term {
				t.Errorf("after a step of %v, %v is left", step, got)
			}
		}
	}
}
