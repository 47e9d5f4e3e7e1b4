package trace

import (
	"bytes"
	"io"
	"slices"

	"github.com/huddle-sched/huddle/internal/table"
)

const (
	flopsPerSecond = 1e9
	// nullRank is MPI_PROC_NULL. Other negative ranks and tags are wildcards.
	nullRank = -666
	// Arguments follow the rank and the action.
	firstArgument = 2
)

// typeCodes lists SimGrid's datatypes on x86-64, by their size in bytes.
var typeCodes = map[int64][]int32{
	1:  {2, 6, 8, 9, 16, 17, 21, 51, 57},
	2:  {3, 10, 18, 22, 46},
	4:  {1, 5, 11, 15, 19, 23, 38, 39, 45, 47},
	8:  {0, 4, 7, 12, 13, 20, 24, 25, 28, 29, 30, 33, 34, 35, 40, 42, 48, 52, 58, 59},
	16: {14, 26, 31, 32, 36, 37, 41, 43, 44, 49, 53},
	32: {27, 50, 54},
}

var typeBytes = func() (sizes [64]int64) {
	for size, codes := range typeCodes {
		for _, code := range codes {
			sizes[code] = size
		}
	}
	return sizes
}()

// simGridFile is what one file of a time-independent trace holds: usually one rank, but it may be all.
type simGridFile struct {
	fields
	name  string
	ranks map[int32]*simGridRank
	// current is the rank of the line.
	current *simGridRank
	// highestPeer is checked, and vectors are read, once the number of ranks is known.
	highestPeer     int32
	highestPeerLine int
	vectors         []vector
	hasDerivedType  bool
}

type simGridRank struct {
	Rank
	number int32
	// elementBytes is the size of an element whose type is not given.
	elementBytes int64
}

func readSimGrid(name string, text io.Reader) (*simGridFile, error) {
	f := &simGridFile{fields: fields{Lines: table.NewLines(text)}, name: name, ranks: map[int32]*simGridRank{}}
	for f.next(' ') {
		if number := f.rank(0); f.current == nil || f.current.number != number {
			if f.ranks[number] == nil {
				f.ranks[number] = &simGridRank{number: number, elementBytes: 1}
			}
			f.current = f.ranks[number]
		}
		f.readAction(f.cell(1))
	}
	err := f.Err()
	f.fields = fields{}
	return f, err
}

func (f *simGridFile) readAction(action []byte) {
	const a = firstArgument
	r := f.current
	switch string(action) {
	case "compute":
		r.addBurst(Compute, f.seconds(a, flopsPerSecond))
	case "sleep":
		r.addBurst(Sleep, f.seconds(a, 1))
	case "send", "bsend":
		f.addMessage(Op{Kind: Send, Tag: f.code(a + 1), Size: f.bytes(a+2, a+3)}, a)
	case "ssend":
		f.addMessage(Op{Kind: Send, Flags: Rendezvous, Tag: f.code(a + 1), Size: f.bytes(a+2, a+3)}, a)
	case "isend", "ibsend":
		f.addMessage(Op{Kind: Send, Flags: NonBlocking, Tag: f.code(a + 1), Size: f.bytes(a+2, a+3)}, a)
	case "issend":
		f.addMessage(Op{Kind: Send, Flags: NonBlocking | Rendezvous, Tag: f.code(a + 1), Size: f.bytes(a+2, a+3)}, a)
	case "recv":
		f.addMessage(Op{Kind: Receive, Tag: max(Any, f.code(a+1))}, a)
	case "irecv":
		f.addMessage(Op{Kind: Receive, Flags: NonBlocking, Tag: max(Any, f.code(a+1))}, a)
	case "wait":
		f.addWait(Wait)
	case "test":
		f.addWait(Test)
	case "waitall":
		r.add(Op{Kind: WaitAll})
	case "sendrecv":
		f.addMessage(Op{Kind: Receive, Flags: NonBlocking}, a+3)
		f.addMessage(Op{Kind: Send, Size: f.bytes(a, a+4)}, a+1)
		f.addMessage(Op{Kind: Wait}, a+3)
	case "init":
		if len(f.cells) > a {
			r.elementBytes = typeBytes[0]
		}
	case "finalize", "comm_size", "comm_split", "comm_dup", "location":
	default:
		f.readCollective(action)
	}
}

func (f *simGridFile) readCollective(action []byte) {
	const a = firstArgument
	r := f.current
	add := func(kind Kind, size int64, root int32) { r.add(Op{Kind: kind, Size: size, Peer: root, Tag: r.number}) }
	switch name := string(action); name {
	case "barrier":
		add(Barrier, 0, 0)
	case "bcast":
		add(Broadcast, f.bytes(a, a+2), f.root(a+1))
	case "reduce":
		add(Reduce, f.bytes(a, a+3), f.root(a+2))
		r.addBurst(Compute, f.seconds(a+1, flopsPerSecond))
	case "allreduce":
		add(Allreduce, f.bytes(a, a+2), 0)
		r.addBurst(Compute, f.seconds(a+1, flopsPerSecond))
	case "scan", "exscan":
		add(Scan, f.bytes(a, a+2), 0)
		r.addBurst(Compute, f.seconds(a+1, flopsPerSecond))
	case "alltoall", "allgather":
		f.restoreReceiveCount(4)
		add(Alltoall, f.bytes(a, a+2), 0)
	case "gather":
		f.restoreReceiveCount(5)
		add(Gather, f.bytes(a, a+3), f.root(a+2))
	case "scatter":
		f.restoreReceiveCount(5)
		add(Scatter, f.bytes(a, a+3), f.root(a+2))
	case "gatherv", "allgatherv", "scatterv", "alltoallv", "reducescatter":
		f.deferVector(name)
	default:
		if lower := bytes.ToLower(action); !bytes.Equal(lower, action) {
			f.readAction(lower)
		} else {
			f.Failf("%.40q is not an action of a SimGrid time-independent trace", action)
		}
	}
}

// restoreReceiveCount puts back the count of 0 that SimGrid leaves out of a line with so many arguments.
func (f *simGridFile) restoreReceiveCount(arguments int) {
	if len(f.cells) == firstArgument+arguments-1 {
		f.cells = slices.Insert(f.cells, firstArgument+1, []byte("0"))
	}
}

// addWait reads "source destination tag".
func (f *simGridFile) addWait(kind Kind) {
	op := Op{Kind: kind, Tag: max(Any, f.code(firstArgument+2))}
	if f.code(firstArgument+1) == f.current.number {
		f.addMessage(op, firstArgument)
	} else {
		op.Flags = Outgoing
		f.addMessage(op, firstArgument+1)
	}
}

func (f *simGridFile) addMessage(op Op, peerField int) {
	switch peer := f.code(peerField); {
	case peer == nullRank:
		return
	case peer >= 0:
		op.Peer = f.notePeer(peer)
	case op.Kind == Send:
		f.Failf("a message cannot be sent to rank %d", peer)
	default:
		op.Peer = Any
	}
	f.current.add(op)
}

func (f *simGridFile) notePeer(peer int32) int32 {
	if peer > f.highestPeer {
		f.highestPeer, f.highestPeerLine = peer, f.Line()
	}
	return peer
}

func (f *simGridFile) root(field int) int32 {
	if field >= len(f.cells) {
		return 0
	}
	return f.notePeer(f.rank(field))
}

// bytes multiplies a count of elements by the size of their type, which may be left out.
func (f *simGridFile) bytes(countField, typeField int) int64 {
	size := f.current.elementBytes
	if typeField < len(f.cells) {
		switch code := f.code(typeField); {
		case code < 0:
			size, f.hasDerivedType = 1, true
		case int(code) < len(typeBytes) && typeBytes[code] > 0:
			size = typeBytes[code]
		default:
			f.Failf("field %d: %d is not one of SimGrid's datatypes", typeField+1, code)
		}
	}
	return size * f.count(countField, MaxMessageBytes/size)
}
