package policy

import "time"

// SpinBlock keeps a receiver on its CPU only while its sender seems to be running too.
var SpinBlock = register(&Policy{
	Name:    "sb",
	Summary: "Spin Block: a receiver spins briefly, then blocks until its message arrives",
	waitBegins: func(p *Process) time.Duration {
		if p.Waiting == Sending {
			return Forever
		}
		return p.Spin
	},
	spinEnds: func(*Process) Action { return Block },
	messageArrives: func(p *Process) Action {
		if p.Blocked && p.Satisfied {
			return Wake
		}
		return 0
	},
})
