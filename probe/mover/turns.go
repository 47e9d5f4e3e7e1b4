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
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	// grantLead is about what a grant takes to reach a sender and wake it.
	grantLead = time.Millisecond
	// Turns that are due while those before them go on share a window, which a shallow queue can hold.
	firstWindow, leastWindow = 16 << 10, 1 << 10
	// It doubles while they wait, so that a slow node soon holds no one up.
	doubleAfter, mostDoublings = 25 * time.Millisecond, 30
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
	// early are the streams that share the window.
	early     map[*stream]bool
	stopClock context.CancelFunc
}

type turn struct {
	protocol.Turn
	stream *stream
	// dueAt is zero until its time has come.
	dueAt time.Time
}

// grant gives all of a turn that is urgent or awaits no other, and else a part of the window.
func (ts *turns) grant(t *turn) {
	until := t.Until
	if t.Awaits <= 0 || t.Urgent || t.stream.position.Load() >= until {
		delete(ts.early, t.stream)
	} else {
		ts.early[t.stream] = true
		window := firstWindow << min(max(time.Since(t.dueAt)/doubleAfter, 0), mostDoublings) / len(ts.early)
		until = min(until, t.stream.position.Load()+int64(max(window, leastWindow)))
	}
	t.stream.grant(max(until, t.stream.limit.Load()))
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
	ts.byID, ts.unfinished, ts.early = map[int]*turn{}, map[*stream][]*turn{}, map[*stream]bool{}
	var byDue []*turn
	for _, planned := range timetable.Turns {
		if s := find(planned.Request, planned.Stream); s != nil {
			t := &turn{Turn: planned, stream: s}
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
		if !wait.For(ctx, time.Until(began.Add(t.Due-grantLead))) {
			return
		}
		ts.mu.Lock()
		if ctx.Err() == nil {
			t.dueAt = time.Now()
			ts.grant(t)
		}
		ts.mu.Unlock()
	}
}

// reached is called when a stream may have come to the end of a turn, or of its grant.
func (ts *turns) reached(s *stream) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.finish(s)
}

func (ts *turns) finish(s *stream) {
	own := ts.unfinished[s]
	for ; len(own) > 0 && own[0].Until <= s.position.Load(); own = own[1:] {
		delete(ts.early, s)
		for _, next := range own[0].Next {
			if next.Node == "" {
				ts.release(next.Turn)
			} else {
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
	if !own[0].dueAt.IsZero() {
		ts.grant(own[0])
	}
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
			ts.grant(t)
		}
	}
}
