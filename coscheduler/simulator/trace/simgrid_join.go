package trace

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/huddle-sched/huddle/internal/table"
)

// vector is a collective with a count for each rank. Its line cannot be read until the ranks are counted.
type vector struct {
	action string
	text   []byte
	line   int
	rank   *simGridRank
	// op is the first of two places kept in the rank's operations: the collective, and its computing.
	op int
}

func (f *simGridFile) deferVector(action string) {
	f.vectors = append(f.vectors, vector{action, bytes.Clone(f.Bytes()), f.Line(), f.current, len(f.current.Ops)})
	f.current.add(Op{})
	f.current.add(Op{Kind: Compute})
}

func (f *simGridFile) readVector(v vector, ranks int) error {
	const a = firstArgument
	f.current, f.fields = v.rank, fields{Lines: table.NewLines(bytes.NewReader(v.text))}
	f.next(' ')
	op := Op{Kind: Alltoall, Tag: v.rank.number}
	perPeer := func(first, typeField int) {
		op.Flags, op.Size = PerPeer, int64(len(v.rank.sizes))
		for peer := 0; peer < ranks && f.Err() == nil; peer++ {
			v.rank.sizes = append(v.rank.sizes, f.bytes(first+peer, typeField))
		}
	}
	switch v.action {
	case "gatherv":
		op.Kind, op.Size, op.Peer = Gather, f.bytes(a, a+ranks+2), f.root(a+ranks+1)
	case "allgatherv":
		op.Size = f.bytes(a, a+ranks+1)
	case "scatterv":
		op.Kind, op.Peer = Scatter, f.root(a+ranks+1)
		perPeer(a, a+ranks+2)
	case "alltoallv":
		perPeer(a+1, a+2*ranks+2)
	default:
		perPeer(a, a+ranks+1)
		v.rank.Ops[v.op+1].Size += int64(f.seconds(a+ranks, flopsPerSecond) * nanosecondsPerSecond)
	}
	v.rank.Ops[v.op] = op
	if int(op.Peer) >= ranks {
		f.Failf("there is no rank %d", op.Peer)
	}
	if err := f.Err(); err != nil {
		return fmt.Errorf("line %d: %s among %d ranks: %w", v.line, v.action, ranks, errors.Unwrap(err))
	}
	return nil
}

// finish checks and reads what depends on the number of ranks.
func (f *simGridFile) finish(ranks int) error {
	if int(f.highestPeer) >= ranks {
		return fmt.Errorf("line %d: there is no rank %d: the trace has ranks 0 to %d", f.highestPeerLine, f.highestPeer, ranks-1)
	}
	for _, v := range f.vectors {
		if err := f.readVector(v, ranks); err != nil {
			return err
		}
	}
	return nil
}

// joinSimGrid makes one trace of its files.
func joinSimGrid(files []*simGridFile) (*Trace, error) {
	fileOf := map[int32]*simGridFile{}
	for _, file := range files {
		for number := range file.ranks {
			if other := fileOf[number]; other != nil {
				return nil, fmt.Errorf("%s and %s hold the same rank", other.name, file.name)
			}
			fileOf[number] = file
		}
	}
	for number := range int32(max(len(fileOf), 1)) {
		if fileOf[number] == nil {
			return nil, fmt.Errorf("the trace has no events of rank %d: give its index file, or all ranks in one file", number)
		}
	}
	t := &Trace{Ranks: make([]Rank, len(fileOf)), Repeats: 1}
	for _, file := range files {
		if err := file.finish(len(fileOf)); err != nil && file.name != "" {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		} else if err != nil {
			return nil, err
		}
		if file.hasDerivedType {
			t.Notes = []string{"SimGrid does not record the size of derived datatypes, so their elements count as one byte"}
		}
	}
	for number := range int32(len(fileOf)) {
		t.Ranks[number] = fileOf[number].ranks[number].Rank
	}
	return t, nil
}
