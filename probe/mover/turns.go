//go:build linux

package mover

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// grantLead is about what a grant takes to reach a sender and wake it.
	grantLead = time.Millisecond
	// worthTelling is how far off another node's turn must be for a note to bring it forward.
	worthTelling = 2 * grantLead
)

// turns grants those of a node's latest timetable.
type turns struct {
	tell func(protocol.Peer, note)

	mu        sync.Mutex
	timetable protocol.TransferTimetable
	began     time.Time
	byID      map[int]*turn
	// unfinished has each stream's turns that are not over, in its own order.
	unfinished map[*stream][]*turn
	stopClock  context.CancelFunc
}

type turn struct {
	protocol.Turn
	stream *stream
}

func (t *turn) grant() {
	t.stream.grant(max(t.Until, t.stream.limit.Load()))
	t.stream.start()
}

// replace stops the streams whose turn it no longer is, and starts the clock of a new timetable.
func (ts *turns) replace(ctx context.Context, timetable protocol.TransferTimetable, find func(request string, number int) *stream) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if held := ts.timetable.Round; held.Series == timetable.Round.Series && held.Number >= timetable.Round.Number {
		return
	}
	if ts.stopClock != nil {
		ts.stopClock()
	}
	ts.timetable, ts.began = timetable, time.Now().Add(-timetable.Late)
	ts.byID, ts.unfinished = map[int]*turn{}, map[*stream][]*turn{}
	var byDue []*turn
	for _, planned := range timetable.Turns {
		if s := find(planned.Request, planned.Stream); s != nil {
			t := &turn{planned, s}
			ts.byID[t.ID], ts.unfinished[s], byDue = t, append(ts.unfinished[s], t), append(byDue, t)
			s.grant(0)
		}
	}
	for s, own := range ts.unfinished {
		slices.SortFunc(own, func(a, b *turn) int { return cmp.Compare(a.Until, b.Until) })
		ts.finish(s)
	}
	ctx, ts.stopClock = context.WithCancel(ctx)
	go ts.grantWhenDue(ctx, ts.began, byDue)
}

func (ts *turns) grantWhenDue(ctx context.Context, began time.Time, byDue []*turn) {
	for _, t := range byDue {
		select {
		case <-time.After(time.Until(began.Add(t.Due - grantLead))):
		case <-ctx.Done():
			return
		}
		ts.mu.Lock()
		if ctx.Err() == nil {
			t.grant()
		}
		ts.mu.Unlock()
	}
}

// reached is called when a stream may have come to the end of a turn.
func (ts *turns) reached(s *stream) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.finish(s)
}

func (ts *turns) finish(s *stream) {
	own := ts.unfinished[s]
	for ; len(own) > 0 && own[0].Until <= s.position.Load(); own = own[1:] {
		for _, next := range own[0].Next {
			if next.Node == "" {
				ts.release(next.Turn)
			} else if next.Due > time.Since(ts.began)+worthTelling {
				ts.tell(ts.timetable.Peers[next.Node], note{ts.timetable.Round, next.Turn})
			}
		}
	}
	if len(own) == 0 {
		delete(ts.unfinished, s)
		s.awaited.Store(math.MaxInt64)
		return
	}
	ts.unfinished[s] = own
	s.awaited.Store(own[0].Until)
}

// noted takes another receiver's word that a turn is over.
func (ts *turns) noted(n note) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if n.Round == ts.timetable.Round {
		ts.release(n.Turn)
	}
}

func (ts *turns) release(id int) {
	if t := ts.byID[id]; t != nil {
		if t.Awaits--; t.Awaits == 0 {
			t.grant()
		}
	}
}
