package coscheduler

import (
	"fmt"
	"strings"
	"time"
)

// Queue names a way to decide who starts.
type Queue string

const (
	// FCFS starts jobs strictly in order, and shares no CPU.
	FCFS Queue = "fcfs"
	// EASY also starts later jobs that cannot delay the first, and shares no CPU.
	EASY Queue = "easy"
	// Gang is the textbook matrix: EASY over all slots, which take equal turns.
	Gang Queue = "gang"
	// Default is the server's own: a matrix that keeps a slot for short jobs, backfills the shortest first,
	// and lets a job share CPUs with those that end soonest.
	Default Queue = "default"
)

// ParseQueue reads a queue's name, in any case.
func ParseQueue(name string) (Queue, error) {
	queue := Queue(strings.ToLower(strings.TrimSpace(name)))
	return queue, queue.check()
}

func (q Queue) check() error {
	switch q {
	case FCFS, EASY, Gang, Default:
		return nil
	}
	return fmt.Errorf("there is no queue %q: use %s, %s, %s or %s", string(q), FCFS, EASY, Gang, Default)
}

// The bounds of a Config.
const (
	MaxSlots = 16
	MinSlice = time.Millisecond
)

// Config says how a Scheduler decides.
type Config struct {
	Queue Queue
	// Slots is how many jobs may take turns on one CPU. FCFS and EASY use one, whatever it says.
	Slots int
	// Slice is the length of a turn.
	Slice time.Duration
}

// DefaultConfig returns the settings that the server ships with.
func DefaultConfig() Config {
	return Config{Queue: Default, Slots: 4, Slice: 50 * time.Millisecond}
}

// Check says what is wrong with the settings, if anything.
func (c Config) Check() error {
	if c.Slots < 1 || c.Slots > MaxSlots {
		return fmt.Errorf("there must be from 1 to %d slots, not %d", MaxSlots, c.Slots)
	}
	if c.Slice < MinSlice {
		return fmt.Errorf("a slice must last at least %v, not %v", MinSlice, c.Slice)
	}
	return c.Queue.check()
}
