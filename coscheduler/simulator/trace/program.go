package trace

import (
	"fmt"
	"slices"

	"github.com/huddle-sched/huddle/placement/traffic"
)

// maxTrafficPairs limits the pairs of ranks that Traffic adds up.
const maxTrafficPairs = 1 << 21

// Program is a rank's place in its operations.
type Program struct {
	trace *Trace
	rank  int
	// ops are those left of this repeat.
	ops     []Op
	repeats int
	// steps are the messages of a collective that has been entered, and step is the next.
	steps []Op
	step  int
	// alltoall, if set, is that collective, of which so many rounds have been in steps.
	alltoall *Op
	rounds   int
}

// Program returns a rank at its beginning.
func (t *Trace) Program(rank int) Program { return Program{trace: t, rank: rank, repeats: t.Repeats} }

// Next returns the next operation, or nil after the last.
func (p *Program) Next() *Op {
	if p.step == len(p.steps) && p.alltoall != nil {
		p.steps, p.step = p.trace.expand(p.steps[:0], p.rank, *p.alltoall, p.rounds), 0
		p.rounds += roundsAtOnce
	}
	if p.step < len(p.steps) {
		p.step++
		return &p.steps[p.step-1]
	}
	p.steps, p.step, p.alltoall = p.steps[:0], 0, nil
	if len(p.ops) == 0 && p.repeats > 0 {
		p.ops, p.repeats = p.trace.Ranks[p.rank].Ops, p.repeats-1
	}
	if len(p.ops) == 0 {
		return nil
	}
	op := &p.ops[0]
	p.ops = p.ops[1:]
	return op
}

// Enter makes the messages of a collective, which Next has just returned, the next operations.
func (p *Program) Enter(op *Op) {
	if op.Kind == Alltoall {
		p.alltoall, p.rounds = op, 0
	} else {
		p.steps = p.trace.expand(p.steps, p.rank, *op, 0)
	}
}

// InCollective reports whether Next's last operation is one of a collective's messages.
func (p *Program) InCollective() bool { return p.step > 0 }

// Members counts the ranks of a collective's group.
func (t *Trace) Members(group int32) int {
	if group == 0 {
		return len(t.Ranks)
	}
	return len(t.groups[group-1])
}

// LargestSend returns the most bytes that a rank has for any member in a collective.
func (t *Trace) LargestSend(rank int, op *Op) int64 {
	if !op.Has(PerPeer) {
		return op.Size
	}
	return slices.Max(t.Ranks[rank].sizes[op.Size:][:t.Members(op.Group)])
}

// Traffic adds up what each rank sends to each other in one repeat.
func (t *Trace) Traffic() (*traffic.Matrix, error) {
	matrix := &traffic.Matrix{Ranks: len(t.Ranks)}
	for rank := range t.Ranks {
		program, flowTo := Program{trace: t, rank: rank, repeats: 1}, map[int32]int{}
		for op := program.Next(); op != nil; op = program.Next() {
			if op.Kind.IsCollective() {
				program.Enter(op)
			}
			if op.Kind != Send {
				continue
			}
			if _, known := flowTo[op.Peer]; !known {
				flowTo[op.Peer] = len(matrix.Flows)
				matrix.Flows = append(matrix.Flows, traffic.Flow{Src: int32(rank), Dst: op.Peer})
			}
			flow := &matrix.Flows[flowTo[op.Peer]]
			flow.Bytes, flow.Messages = min(flow.Bytes+op.Size, traffic.MaxVolume), flow.Messages+1
		}
		if len(matrix.Flows) > maxTrafficPairs {
			return nil, fmt.Errorf("%s cannot be placed by its traffic: more than %d pairs of its ranks talk", t.Name, maxTrafficPairs)
		}
	}
	return matrix, nil
}
