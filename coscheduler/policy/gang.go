package policy

// Gang runs all of a job's processes together, in its slots of the matrix.
var Gang = register(&Policy{
	Name:       "gang",
	Summary:    "all of a job's processes run in the same slice",
	TakesTurns: true,
	tick: func(cpu *CPU, act func(*Process, Action)) {
		// Blocking comes first, so that two jobs never run at once.
		for _, p := range cpu.Processes {
			if !p.InTurn && !p.Blocked {
				act(p, Block)
			}
		}
		for _, p := range cpu.Processes {
			if p.InTurn && p.Blocked {
				act(p, Wake)
			}
		}
	},
})
