// Package policy decides how the processes on one CPU take turns.
//
// A driver (the simulator, the probe or the transport) keeps a Process up to date, calls the hooks of a Policy
// for what it can see, and carries out the actions that come back. The package has no clock and no locks:
// calls that concern one Process or CPU must not overlap. The policies are reconstructions of the published ones.
package policy

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Action is a set of things for the driver to do to a process. Zero is nothing.
type Action uint8

const (
	// Boost runs the process ahead of the others on its CPU, until the next tick or the next boost there.
	Boost Action = 1 << iota
	// Block takes the process off its CPU until a Wake.
	Block
	// Wake makes a blocked process runnable.
	Wake
	// Yield lets the others run first. The process stays runnable, and spins as long again when it is back.
	Yield
)

// Has reports whether the set includes the action.
func (a Action) Has(action Action) bool { return a&action != 0 }

// Forever is the spin limit of a process that never stops spinning.
const Forever = time.Duration(math.MaxInt64)

// Policy is a set of hooks, of which it leaves out those that it does not need.
type Policy struct {
	Name    string
	Summary string
	// TakesTurns says that the jobs follow the gang matrix, so the driver sets Process.InTurn and ticks when it changes.
	TakesTurns bool

	messageArrives func(*Process) Action
	waitBegins     func(*Process) time.Duration
	spinEnds       func(*Process) Action
	tick           func(cpu *CPU, act func(*Process, Action))
}

// MessageArrives is called when a message reaches the process, or a send that it waits for completes.
func (p *Policy) MessageArrives(process *Process) Action {
	if p.messageArrives == nil {
		return 0
	}
	return p.messageArrives(process)
}

// WaitBegins is called once process.Waiting is set, and returns how long to spin before calling SpinEnds.
func (p *Policy) WaitBegins(process *Process) time.Duration {
	if p.waitBegins == nil {
		return Forever
	}
	return p.waitBegins(process)
}

// SpinEnds is called when the process has spun for its limit in vain.
// Before it blocks the process the driver must look once more for the message, or a wake-up gets lost.
func (p *Policy) SpinEnds(process *Process) Action {
	if p.spinEnds == nil {
		return 0
	}
	return p.spinEnds(process)
}

// Tick is called for each CPU every few milliseconds, after the last tick's boost has ended.
func (p *Policy) Tick(cpu *CPU, act func(*Process, Action)) {
	if p.tick != nil {
		p.tick(cpu, act)
	}
}

// NeedsWaits reports whether the policy must see waits begin, which cannot be done from outside a process.
func (p *Policy) NeedsWaits() bool { return p.waitBegins != nil }

// NeedsArrivals reports whether calling MessageArrives can have any effect.
func (p *Policy) NeedsArrivals() bool { return p.messageArrives != nil }

// NeedsTicks reports whether calling Tick can have any effect.
func (p *Policy) NeedsTicks() bool { return p.tick != nil }

var byName = map[string]*Policy{}

func register(p *Policy) *Policy {
	byName[p.Name] = p
	return p
}

// Names lists the policies in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }

// Lookup finds a policy by its name, in any letter case.
func Lookup(name string) (*Policy, error) {
	if p, known := byName[strings.ToLower(strings.TrimSpace(name))]; known {
		return p, nil
	}
	return nil, fmt.Errorf("%q is not a coscheduling policy: choose from %s", name, strings.Join(Names(), ", "))
}
