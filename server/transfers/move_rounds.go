package transfers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/state"
)

// allAtOnce stands for the algorithm of a request that has no plan.
const allAtOnce = "all-at-once"

// member is what is left of a move when a round is planned.
type member struct {
	*move
	// left are the streams that have files to come, and sent how far each has got. The request's flows match them.
	left    []*stream
	sent    []int64
	request transfer.Request
}

func (s *Service) joinRounds(m *move, joins bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.inRounds || joins {
		wait.Nudge(s.replan)
	}
	m.inRounds = joins
}

// runMoveRounds plans all that is left of all moves whenever one joins or leaves. Those that come meanwhile share the next round.
func (s *Service) runMoveRounds(ctx context.Context) {
	round := protocol.Round{Series: state.NewID()}
	endRound := func() {}
	for {
		select {
		case <-s.replan:
		case <-ctx.Done():
			endRound()
			return
		}
		members := s.members()
		if len(members) == 0 {
			endRound()
			continue
		}
		round.Number++
		timetables, plans := s.planMoves(members)
		endRound()
		s.notePlans(members, plans)
		endRound = s.hand(ctx, round, timetables)
		wait.For(ctx, collectFor)
	}
}

func (s *Service) members() (members []member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.moves {
		if !m.inRounds {
			continue
		}
		next := member{move: m, request: transfer.Request{Waited: time.Since(m.answer.SubmittedAt)}}
		for _, stream := range m.streams {
			if stream.arrived.Files < len(stream.files) {
				sent := min(stream.arrived.Bytes, stream.bytes)
				next.left, next.sent = append(next.left, stream), append(next.sent, sent)
				next.request.Flows = append(next.request.Flows, transfer.Flow{Src: stream.src, Dst: stream.dst, Bytes: stream.bytes - sent})
			}
		}
		members = append(members, next)
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.id, b.id) })
	return members
}

// planMoves returns each receiver's timetable, and the plans of the members that have one.
func (s *Service) planMoves(members []member) (timetables, map[*move]transfer.Plan) {
	planned := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.Request.AllAtOnce })
	requests, byMove := make([]transfer.Request, len(planned)), map[*move]transfer.Plan{}
	for i, m := range planned {
		requests[i] = m.request
	}
	plans, turns, err := transfer.Timetable(s.state.Network(), requests)
	if err != nil {
		s.log.Warn("transfers cannot be planned, and go all at once", "cause", err)
	}
	for i, plan := range plans {
		byMove[planned[i].move] = plan
	}
	tables := timetables{}
	tables.addPlanned(planned, turns, s.state)
	for _, m := range members {
		_, hasPlan := byMove[m.move]
		for i, flow := range m.request.Flows {
			if !hasPlan || flow.Bytes == 0 {
				tables.add(m, i, protocol.Turn{ID: unawaited, Until: flow.Bytes})
			}
		}
	}
	return tables, byMove
}

func (s *Service) notePlans(members []member, plans map[*move]transfer.Plan) {
	now := time.Now().UTC()
	for _, m := range members {
		answer := client.TransferPlan{Algorithm: allAtOnce}
		if plan, hasPlan := plans[m.move]; hasPlan {
			answer = answerFor(plan)
		}
		s.mu.Lock()
		if m.inRounds {
			m.answer.State, m.answer.TransferPlan = client.Running, answer
			m.answer.StartedAt, m.answer.PlannedAt = cmp.Or(m.answer.StartedAt, now), now
		}
		s.mu.Unlock()
	}
	s.state.Signal(listName)
}
