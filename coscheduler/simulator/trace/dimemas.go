package trace

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/table"
)

const dimemasMagic = "#DIMEMAS"

// dimemasHeader captures the number of tasks, and the list of their threads.
var dimemasHeader = regexp.MustCompile(`:(\d+)\(([\d,]+)\)`)

// The last field of a send is a set of these.
const (
	sendRendezvous = 1 << iota
	sendNonBlocking
)

// The last field of a receive is one of these.
const (
	receiveBlocking = iota
	receiveNonBlocking
	receiveWait
)

// collectiveWait is the mode of the record that completes a non-blocking collective.
const collectiveWait = 2

// dimemasCollectives is by operation number. The non-blocking forms repeat the list.
var dimemasCollectives = [...]struct {
	kind Kind
	// isTotal says that the size sent is the sum over all members.
	isTotal bool
}{
	{Barrier, false}, {Broadcast, false}, {Gather, false}, {Gather, false}, {Scatter, false}, {Scatter, true},
	{Alltoall, false}, {Alltoall, false}, {Alltoall, false}, {Alltoall, true}, {Reduce, false}, {Allreduce, false},
	{Alltoall, true}, {Alltoall, true}, {Scan, false}, {Alltoall, true},
}

type dimemasReader struct {
	fields
	trace  *Trace
	groups map[int32]*communicator
	// posted counts the non-blocking receives that still lack their wait.
	posted map[[4]int32]int
}

type communicator struct {
	group int32
	place map[int32]int32
	// calls lists each member's collectives, by their place in its operations.
	calls [][]int
	// roots is by call, for those whose root is marked only in its own record.
	roots map[int]int32
}

func readDimemas(text io.Reader) (*Trace, error) {
	d := dimemasReader{fields: fields{Lines: table.NewLines(text)}, trace: &Trace{Repeats: 1},
		groups: map[int32]*communicator{}, posted: map[[4]int32]int{}}
	d.readHeader()
	for d.next(':') {
		switch record := string(d.cells[0]); record {
		case "d":
			d.readCommunicator()
		case "1":
			d.trace.Ranks[d.task(1)].addBurst(Compute, d.seconds(3, 1))
		case "11":
			d.trace.Ranks[d.task(1)].addBurst(Sleep, d.seconds(3, 1))
		case "2", "3":
			d.readMessage(record == "2")
		case "10":
			d.readCollective()
		case "0", "20", "s":
		default:
			d.Failf("%.20q is not a kind of record that can be simulated", record)
		}
	}
	for _, c := range d.groups {
		for place, calls := range c.calls {
			for call, op := range calls {
				if root, marked := c.roots[call]; marked {
					d.trace.Ranks[d.trace.groups[c.group-1][place]].Ops[op].Peer = root
				}
			}
		}
	}
	return d.trace, d.Err()
}

func (d *dimemasReader) readHeader() {
	for d.Next() && strings.TrimSpace(string(d.Bytes())) == "" {
		continue
	}
	header := string(d.Bytes())
	parts := dimemasHeader.FindStringSubmatch(header[strings.LastIndex(header, `"`)+1:])
	if parts == nil {
		d.Failf(`the header should be like #DIMEMAS:"name":0:2(1,1),1`)
		return
	}
	tasks, err := strconv.Atoi(parts[1])
	if err != nil || tasks < 1 || tasks > MaxRanks {
		d.Failf("a trace has from 1 to %d tasks, not %.20s", MaxRanks, parts[1])
		return
	}
	d.trace.Ranks = make([]Rank, tasks)
}

func (d *dimemasReader) task(field int) int32 {
	if field == 1 && d.code(2) != 0 {
		d.Failf("only one thread of each task can be simulated")
	}
	return int32(d.count(field, int64(len(d.trace.Ranks)-1)))
}

// readCommunicator reads d:1:id:size:task...
func (d *dimemasReader) readCommunicator() {
	id, size := d.code(2), int(d.count(3, int64(len(d.trace.Ranks))))
	if d.groups[id] != nil || len(d.cells) != 4+size {
		d.Failf("communicator %d is declared twice, or does not list %d tasks", id, size)
		return
	}
	c := &communicator{group: int32(len(d.trace.groups) + 1), place: map[int32]int32{}, calls: make([][]int, size), roots: map[int]int32{}}
	members := make([]int32, size)
	for place := range members {
		members[place] = d.task(4 + place)
		c.place[members[place]] = int32(place)
	}
	if len(c.place) < size {
		d.Failf("communicator %d lists a task twice", id)
	}
	d.groups[id], d.trace.groups = c, append(d.trace.groups, members)
}

// readMessage reads kind:task:thread:peer[:peerThread]:bytes:tag:communicator:mode.
func (d *dimemasReader) readMessage(isSend bool) {
	task, last := d.task(1), max(len(d.cells)-1, 7)
	op := Op{Kind: Receive, Peer: Any, Size: d.count(last-3, MaxMessageBytes), Tag: d.code(last - 2), Group: max(0, d.code(last-1))}
	if isSend || d.code(3) >= 0 {
		op.Peer = d.task(3)
	}
	if isSend {
		op.Kind = Send
		mode := d.count(last, sendRendezvous|sendNonBlocking)
		if mode&sendRendezvous != 0 {
			op.Flags |= Rendezvous
		}
		if mode&sendNonBlocking != 0 {
			op.Flags |= Detached
		}
	} else {
		op.Tag = max(Any, op.Tag)
		switch kind, key := d.count(last, receiveWait), [4]int32{task, op.Peer, op.Tag, op.Group}; {
		case kind == receiveNonBlocking:
			op.Flags = NonBlocking
			d.posted[key]++
		// A wait whose receive was cut off the trace stands for the whole receive.
		case kind == receiveWait && d.posted[key] > 0:
			op.Kind = Wait
			d.posted[key]--
		}
	}
	d.trace.Ranks[task].add(op)
}

// readCollective reads 10:task:thread:operation:communicator:root:rootThread:sent:received[:mode].
func (d *dimemasReader) readCollective() {
	task, id, root := d.task(1), d.code(4), d.code(5)
	operation := dimemasCollectives[int(d.count(3, 2*int64(len(dimemasCollectives))-1))%len(dimemasCollectives)]
	sent, received := d.count(7, MaxMessageBytes), d.count(8, MaxMessageBytes)
	c, place, err := d.member(id, task)
	if err != nil {
		d.Failf("%w", err)
		return
	}
	if len(d.cells) > 9 && d.code(9) == collectiveWait {
		return
	}
	op := Op{Kind: operation.kind, Group: c.group, Tag: place, Size: sent}
	switch {
	case op.Kind == Barrier:
		op.Size = 0
	case op.Kind == Reduce:
		if _, op.Peer, err = d.member(id, root); err != nil {
			d.Failf("the root: %w", err)
		}
	case root == 1 && (op.Kind == Broadcast || op.Kind == Gather || op.Kind == Scatter):
		c.roots[len(c.calls[place])] = place
	}
	if operation.isTotal {
		op.Size /= int64(len(c.place))
	} else if op.Kind == Broadcast || op.Kind == Reduce {
		op.Size = max(sent, received)
	}
	c.calls[place] = append(c.calls[place], len(d.trace.Ranks[task].Ops))
	d.trace.Ranks[task].add(op)
}

func (d *dimemasReader) member(id, task int32) (*communicator, int32, error) {
	c := d.groups[id]
	if c == nil {
		return nil, 0, fmt.Errorf("communicator %d has not been declared", id)
	}
	place, belongs := c.place[task]
	if !belongs {
		return nil, 0, fmt.Errorf("task %d is not in communicator %d", task, id)
	}
	return c, place, nil
}
