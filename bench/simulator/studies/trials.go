//go:build linux

package main

// trial is an mpibench job. Each iteration computes, and then exchanges the pattern's messages.
type trial struct {
	name string
	// program is mpibench's pattern, and pattern the simulator's, with the same size.
	program, pattern              string
	bytes, iterations, computeFor int
	// byRack puts the ranks on the hosts rack by rack, and not in the order of their addresses.
	byRack bool
	// copies, if set, runs so many jobs of two ranks at once under cosched, with each rank bound to a core.
	copies  int
	cosched string
	// ifSlower and ifFaster say what the model lacks that would make the real run so.
	ifSlower, ifFaster string
}

const (
	handshakes = "The model charges no rendezvous handshake. Over TCP the handshake of a large message queues behind " +
		"the data that the other end is already sending, and behind other ranks' data in the shaped queues."
	unfairTCP = "TCP shares a link less evenly than the model, and its acknowledgements wait behind the data going the other way, " +
		"so each step lasts as long as its unluckiest connection."
	bursts = "The lab's shapers let the first 32 KB after a pause through at once, and the kernel takes a send " +
		"before it has left, so successive steps overlap. The model has neither."
	sharedCores = "The lab's eight hosts share the machine's few cores, and the kernel's work for each packet falls on those too. " +
		"The model gives every node a CPU of its own, and charges none of it for a message unless given `--startup`."
	idleLatency = "A probe's round trip includes waking a sleeping process, which a spinning rank does not pay."
	accidents   = "Without coordination, the time depends on how the two cores' turns happen to line up. The model draws each quantum " +
		"at random. The lab's cores share one clock and tick together, so their turns can stay in step, or out of step, for long."
	kernelWork = "The model leaves out the kernel's work for each message, and whatever else takes a core from a rank."
	staggering = "The two launches do not start at the same instant, so each job has the cores to itself for a while."
)

var trials = []trial{
	{name: "ring, 1 MiB, address order", program: "ring", pattern: "ring:", bytes: 1 << 20, iterations: 4, ifSlower: unfairTCP, ifFaster: bursts},
	{name: "ring, 1 MiB, rack order", program: "ring", pattern: "ring:", bytes: 1 << 20, iterations: 10, byRack: true, ifSlower: unfairTCP, ifFaster: bursts},
	{name: "halo2d, 48 KiB", program: "halo2d", pattern: "halo2d:", bytes: 48 << 10, iterations: 20, ifSlower: unfairTCP, ifFaster: bursts},
	{name: "halo2d, 256 KiB", program: "halo2d", pattern: "halo2d:", bytes: 256 << 10, iterations: 4, ifSlower: handshakes, ifFaster: bursts},
	{name: "allreduce, 1 MiB", program: "allreduce", pattern: "allreduce:algorithm=halving-doubling,", bytes: 1 << 20, iterations: 3, ifSlower: handshakes, ifFaster: bursts},
	{name: "alltoall, 48 KiB", program: "alltoall", pattern: "alltoall:", bytes: 48 << 10, iterations: 10, ifSlower: unfairTCP, ifFaster: bursts},
	{name: "ring, 8 B", program: "ring", pattern: "ring:", bytes: 8, iterations: 3000, ifSlower: sharedCores, ifFaster: idleLatency},
	{name: "1 job of 0.5 ms steps", program: "ring", pattern: "ring:", bytes: 8, iterations: 2000, computeFor: 500, copies: 1, cosched: "local", ifSlower: kernelWork, ifFaster: idleLatency},
	{name: "2 such jobs, `spin-yield`", program: "ring", pattern: "ring:", bytes: 8, iterations: 2000, computeFor: 500, copies: 2, cosched: "spin-yield", ifSlower: kernelWork, ifFaster: staggering},
	{name: "2 such jobs, `local`", program: "ring", pattern: "ring:", bytes: 8, iterations: 2000, computeFor: 500, copies: 2, cosched: "local", ifSlower: accidents, ifFaster: accidents},
}
