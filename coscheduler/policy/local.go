package policy

// Local coordinates nothing. Waits spin, and each node's own scheduler shares out its CPUs.
var Local = register(&Policy{
	Name:    "local",
	Summary: "each node schedules alone, and waits spin",
})
