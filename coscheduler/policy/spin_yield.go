package policy

import "time"

// SpinYield gives the CPU away after a short spin, but stays runnable, so it needs no wake-up.
var SpinYield = register(&Policy{
	Name:       "spin-yield",
	Summary:    "a wait spins briefly, then yields",
	waitBegins: func(p *Process) time.Duration { return p.Spin },
	spinEnds:   func(*Process) Action { return Yield },
})
