package policy

// greedyUsage is the multiple of its fair share above which a process gets no boost.
const greedyUsage = 1.5

// Dynamic takes a message as a sign that its sender is running, and so runs its receiver too.
var Dynamic = register(&Policy{
	Name:    "dcs",
	Summary: "Dynamic Coscheduling: a message boosts its receiver, unless that has had well over its share",
	messageArrives: func(p *Process) Action {
		if p.Running || p.Usage > greedyUsage {
			return 0
		}
		return Boost
	},
})
