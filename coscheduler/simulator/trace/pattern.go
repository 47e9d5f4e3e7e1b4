package trace

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/placement/traffic"
)

// maxStepMessages limits the messages of one step of a generated trace, all-to-alls aside.
const maxStepMessages = 1 << 20

// Generate makes an application that, in each of its steps, computes and then exchanges all of the traffic.
// Flows go side by side, the messages of one flow in turn, and all-to-alls follow.
func Generate(name string, matrix *traffic.Matrix, compute time.Duration, steps int) (*Trace, error) {
	var messages int64
	for _, flow := range matrix.Flows {
		messages += min(max(flow.Messages, 1), maxStepMessages+1)
		if flow.Bytes/max(flow.Messages, 1) > MaxMessageBytes {
			return nil, fmt.Errorf("a message has at most %d bytes", int64(MaxMessageBytes))
		}
	}
	if matrix.Ranks > MaxRanks || messages > maxStepMessages {
		return nil, fmt.Errorf("a simulated job has at most %d ranks, and %d messages in a step", MaxRanks, maxStepMessages)
	}
	t := &Trace{Name: name, Ranks: make([]Rank, matrix.Ranks), Repeats: steps}
	for rank := range t.Ranks {
		t.Ranks[rank].addBurst(Compute, compute.Seconds())
	}
	flows := append([]traffic.Flow(nil), matrix.Flows...)
	for round := int64(0); len(flows) > 0; round++ {
		flows = t.addRound(flows, round)
	}
	for _, exchange := range matrix.Exchanges {
		t.groups = append(t.groups, exchange.Ranks)
		for place, rank := range exchange.Ranks {
			t.Ranks[rank].add(Op{Kind: Alltoall, Group: int32(len(t.groups)), Tag: int32(place), Size: min(exchange.Bytes, MaxMessageBytes)})
		}
	}
	return t, nil
}

// addRound sends one message of each flow, and returns the flows that have more.
func (t *Trace) addRound(flows []traffic.Flow, round int64) []traffic.Flow {
	for _, flow := range flows {
		t.Ranks[flow.Dst].add(Op{Kind: Receive, Flags: NonBlocking, Peer: flow.Src})
	}
	for _, flow := range flows {
		t.Ranks[flow.Src].add(Op{Kind: Send, Flags: NonBlocking, Peer: flow.Dst, Size: flow.Bytes / max(flow.Messages, 1)})
	}
	left := flows[:0]
	for _, flow := range flows {
		for _, number := range []int32{flow.Src, flow.Dst} {
			if rank := &t.Ranks[number]; rank.Ops[len(rank.Ops)-1].Kind != WaitAll {
				rank.add(Op{Kind: WaitAll})
			}
		}
		if flow.Messages > round+1 {
			left = append(left, flow)
		}
	}
	return left
}
