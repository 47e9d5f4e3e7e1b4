package policy

// PeriodicBoost favours, at each tick, one process that has something to do.
var PeriodicBoost = register(&Policy{
	Name:    "pb",
	Summary: "Periodic Boost: each tick boosts one process that has unread messages",
	tick: func(cpu *CPU, act func(*Process, Action)) {
		var chosen *Process
		best, start := noClaim, cpu.scanFrom
		for step := range cpu.Processes {
			i := (start + step) % len(cpu.Processes)
			if claim := claimOf(cpu.Processes[i]); claim > best {
				chosen, best, cpu.scanFrom = cpu.Processes[i], claim, i+1
			}
		}
		if chosen != nil {
			act(chosen, Boost)
		}
	},
})

// Claims to a boost, weakest first.
const (
	noClaim = iota
	isComputing
	hasUnread
	canGoOn
)

func claimOf(p *Process) int {
	switch {
	case p.Blocked:
		return noClaim
	case p.Satisfied:
		return canGoOn
	case p.Unread:
		return hasUnread
	case p.Waiting == NotWaiting:
		return isComputing
	}
	return noClaim
}
