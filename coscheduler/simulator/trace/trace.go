// Package trace holds what the ranks of one application do, read from SimGrid's and Dimemas's files or generated.
package trace

// Limits on a trace, all far above real use.
const (
	MaxRanks = 1 << 16
	// MaxMessageBytes limits one message.
	MaxMessageBytes = 1 << 48
	// maxBurstSeconds limits an unbroken stretch of computing or sleep.
	maxBurstSeconds = 1e8

	nanosecondsPerSecond = 1e9
)

// Any stands for any source, or any tag, in a receive.
const Any = -1

// Trace is one application. It is not changed once it is read, so runs may share it.
type Trace struct {
	Name  string
	Ranks []Rank
	// Repeats is how often each rank goes through its operations.
	Repeats int
	// Notes say what the file did not tell, and what was assumed.
	Notes []string

	// groups lists the ranks of each group but the first, which has them all.
	groups [][]int32
}

// Rank is one process.
type Rank struct {
	Ops []Op

	// sizes holds the lists that PerPeer operations point into.
	sizes []int64
}

// Kind is what an operation does.
type Kind uint8

// The kinds from Barrier on are collectives, which Program.Enter turns into the others.
const (
	Compute Kind = iota
	Sleep
	Send
	Receive
	// Wait completes the oldest non-blocking operation like it. Test does so only if that has finished.
	Wait
	Test
	WaitAll

	Barrier
	Broadcast
	Reduce
	Allreduce
	Scan
	Gather
	Scatter
	Alltoall
)

func (k Kind) String() string {
	return [...]string{"compute", "sleep", "send", "receive", "wait", "test", "waitall",
		"barrier", "broadcast", "reduce", "allreduce", "scan", "gather", "scatter", "all-to-all"}[k]
}

// IsCollective reports whether all ranks of a group take part.
func (k Kind) IsCollective() bool { return k >= Barrier }

// Flags qualify an operation.
type Flags uint8

const (
	// NonBlocking operations are completed by a later Wait.
	NonBlocking Flags = 1 << iota
	// Detached sends are never waited for.
	Detached
	// Rendezvous sends wait for their receive, whatever their size.
	Rendezvous
	// Outgoing marks a Wait or Test for a send.
	Outgoing
	// PerPeer marks a collective that sends each member a size of its own.
	PerPeer
)

// Op is one operation of a rank.
type Op struct {
	// Size is bytes for a message, and nanoseconds for Compute and Sleep.
	Size int64
	// Peer is the other rank. In a collective it is the root's place in the group, and Tag is the rank's own.
	Peer, Tag int32
	// Group is a collective's group. Messages match only within one, and a collective's own have a negative one.
	Group int32
	Kind  Kind
	Flags Flags
}

// Has reports whether the operation has any of the flags.
func (op *Op) Has(flags Flags) bool { return op.Flags&flags != 0 }

func (r *Rank) add(op Op) { r.Ops = append(r.Ops, op) }

// addBurst joins bursts that follow each other.
func (r *Rank) addBurst(kind Kind, seconds float64) {
	length := int64(seconds*nanosecondsPerSecond + 0.5)
	switch last := len(r.Ops) - 1; {
	case length == 0:
	case last >= 0 && r.Ops[last].Kind == kind && r.Ops[last].Size < maxBurstSeconds*nanosecondsPerSecond:
		r.Ops[last].Size += length
	default:
		r.add(Op{Kind: kind, Size: length})
	}
}

// Operations counts what the ranks go through, with a collective as one.
func (t *Trace) Operations() int64 {
	var sum int64
	for _, rank := range t.Ranks {
		sum += int64(len(rank.Ops))
	}
	return sum * int64(t.Repeats)
}
