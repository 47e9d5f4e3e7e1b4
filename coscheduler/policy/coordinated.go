package policy

import (
	"cmp"
	"time"
)

const (
	// A learned spin limit stays within this factor of Process.Spin.
	spinRange = 4
	// Each wait that ends while spinning moves the limit by one part in learningSteps.
	learningSteps = 4
)

// Coordinated blocks senders as well as receivers, boosts whoever it wakes, and learns how long to spin.
var Coordinated = register(&Policy{
	Name:       "cc",
	Summary:    "Co-ordinated Coscheduling: senders and receivers spin for a learned time, block, and wake with a boost",
	waitBegins: spinLimit,
	spinEnds: func(p *Process) Action {
		setSpinLimit(p, spinLimit(p)/2)
		return Block
	},
	messageArrives: func(p *Process) Action {
		switch {
		case !p.Satisfied:
			return 0
		case p.Blocked:
			return Wake | Boost
		case p.Running:
			limit := spinLimit(p)
			setSpinLimit(p, limit+(2*p.Waited-limit)/learningSteps)
			return 0
		}
		return Boost
	},
})

func spinLimit(p *Process) time.Duration { return cmp.Or(p.learnedSpin[p.Waiting], p.Spin) }

func setSpinLimit(p *Process, limit time.Duration) {
	p.learnedSpin[p.Waiting] = min(max(limit, p.Spin/spinRange), p.Spin*spinRange)
}
