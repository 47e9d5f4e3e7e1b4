package policy

import "time"

// Wait is what a process waits for.
type Wait uint8

// A driver that cannot see waits leaves every process NotWaiting.
const (
	NotWaiting Wait = iota
	Receiving
	// Sending is a wait for credit, or for the receiver to take a message.
	Sending
)

// Process is what a driver knows of one process. It leaves at zero what it cannot see.
type Process struct {
	// ID is the driver's own.
	ID int
	// Spin is how long a wait is worth spinning for: one round trip and two context switches.
	Spin time.Duration

	// Unread says that messages have arrived which the process has not taken.
	Unread bool
	// Running says that the process has its CPU now, and Blocked that it waits for a Wake.
	Running, Blocked bool
	// InTurn says that the process's job is in the gang matrix's present slot.
	InTurn bool
	// Usage is its recent CPU time as a multiple of an equal share of its CPU: 1 is fair.
	Usage float64

	Waiting Wait
	// Satisfied says that what the process waits for has happened, which was Waited after the wait began.
	Satisfied bool
	Waited    time.Duration

	// learnedSpin has a limit for each kind of wait, or zero.
	learnedSpin [Sending + 1]time.Duration
}

// CPU is the processes that share one processor. The driver keeps it from tick to tick, and may change the list.
type CPU struct {
	Processes []*Process

	// scanFrom is where the next round-robin scan begins.
	scanFrom int
}
