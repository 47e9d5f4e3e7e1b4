package transfers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/state"
)

// unawaited is the id of the turns that no other follows.
const unawaited = -1

// timetables are by receiver.
type timetables map[string]*protocol.TransferTimetable

// add takes a turn whose Until counts from where the flow starts.
func (t timetables) add(m member, flow int, turn protocol.Turn) *protocol.TransferTimetable {
	stream := m.left[flow]
	if t[stream.dst] == nil {
		t[stream.dst] = &protocol.TransferTimetable{Peers: map[string]protocol.Peer{}}
	}
	turn.Request, turn.Stream, turn.Until = m.id, stream.number, m.sent[flow]+turn.Until
	t[stream.dst].Turns = append(t[stream.dst].Turns, turn)
	return t[stream.dst]
}

func (t timetables) addPlanned(members []member, turns []transfer.Turn, live *state.State) {
	receiver := func(id int) string { return members[turns[id].Request].left[turns[id].Flow].dst }
	successors := make([][]protocol.Successor, len(turns))
	for id, turn := range turns {
		for _, before := range turn.After {
			next := protocol.Successor{Turn: id, Due: turn.Due}
			if receiver(id) != receiver(before) {
				next.Node = receiver(id)
			}
			successors[before] = append(successors[before], next)
		}
	}
	for id, turn := range turns {
		table := t.add(members[turn.Request], turn.Flow, protocol.Turn{ID: id, Until: turn.Until, Due: turn.Due, Urgent: turn.Urgent, Awaits: len(turn.After), Next: successors[id]})
		for _, next := range successors[id] {
			if _, known := table.Peers[next.Node]; !known && next.Node != "" {
				table.Peers[next.Node], _, _ = live.Probe(next.Node) // One that is away gets no notes.
			}
		}
	}
}

// hand gives each receiver its timetable, and keeps trying those that are away until the round is ended.
func (s *Service) hand(ctx context.Context, round protocol.Round, tables timetables) (endRound func()) {
	for _, table := range tables {
		slices.SortStableFunc(table.Turns, func(a, b protocol.Turn) int { return cmp.Compare(a.Due, b.Due) })
	}
	ctx, endRound = context.WithCancel(ctx)
	began := time.Now()
	for node, table := range tables {
		s.workers.Go(func() {
			for table.Round = round; ctx.Err() == nil; wait.For(ctx, retryPause) {
				if _, err := s.state.Call(ctx, node, protocol.Task{Transfer: &protocol.TransferTask{Timetable: table}}); err == nil {
					return
				}
				table.Late = time.Since(began) + retryPause
			}
		})
	}
	return endRound
}
