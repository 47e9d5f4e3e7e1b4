package trace

import (
	"fmt"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// maxStepSends limits one step of a generated trace. A rank's part in an all-to-all counts as one.
const maxStepSends = 1 << 20

// Generate makes an application that, in each of its steps, computes and then exchanges all of the traffic.
// Flows go side by side, the messages of one flow in turn, and all-to-alls follow.
func Generate(name string, matrix *traffic.Matrix, compute time.Duration, steps int) (*Trace, error) {
	if err := checkSize(matrix); err != nil {
		return nil, err
	}
	t := &Trace{Name: name, Ranks: make([]Rank, matrix.Ranks), Repeats: steps}
	for rank := range t.Ranks {
		t.Ranks[rank].addBurst(Compute, compute.Seconds())
	}
	flows := slices.Clone(matrix.Flows)
	for round := int64(0); len(flows) > 0; round++ {
		flows = t.addRound(flows, round)
	}
	for _, exchange := range matrix.Exchanges {
		t.groups = append(t.groups, exchange.Ranks)
		for place, rank := range exchange.Ranks {
			for range exchange.Messages {
				t.Ranks[rank].add(Op{Kind: Alltoall, Group: int32(len(t.groups)), Tag: int32(place), Size: exchange.Bytes / exchange.Messages})
			}
		}
	}
	return t, nil
}

func checkSize(matrix *traffic.Matrix) error {
	var operations, largest int64
	count := func(senders int, bytes, messages int64) {
		messages = max(messages, 1)
		operations, largest = operations+int64(senders)*min(messages, maxStepSends+1), max(largest, bytes/messages)
	}
	for _, flow := range matrix.Flows {
		count(1, flow.Bytes, flow.Messages)
	}
	for _, exchange := range matrix.Exchanges {
		count(len(exchange.Ranks), exchange.Bytes, exchange.Messages)
	}
	if matrix.Ranks > MaxRanks || operations > maxStepSends || largest > MaxMessageBytes {
		return fmt.Errorf("a simulated job has at most %d ranks, %d sends in a step, and %v in a message", MaxRanks, maxStepSends, cluster.Bytes(MaxMessageBytes))
	}
	return nil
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
