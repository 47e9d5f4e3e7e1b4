package state

import (
	"context"
	"errors"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/store"
)

// subscriberBacklog is how far a reader of events may fall behind before it is cut off.
const subscriberBacklog = 1024

type broadcaster struct {
	mu          sync.Mutex
	subscribers map[chan any]bool
	// signalled has the lists that changed since the last tick.
	signalled sync.Map
}

// announce logs, stores and broadcasts an event, and waits for none of that.
func (s *State) announce(kind, subject, message string) {
	event := client.Event{At: time.Now().UTC(), Kind: kind, Subject: subject, Message: message}
	s.config.Log.Info(message)
	s.committer.submit(store.AddEvent(event))
	s.events.broadcast(event)
}

// Signal tells the readers of events, at the next tick, that a list such as "jobs" has changed.
func (s *State) Signal(list string) { s.events.signalled.LoadOrStore(list, true) }

func (b *broadcaster) sendSignals() {
	for list := range b.signalled.Range {
		b.signalled.Delete(list)
		b.broadcast(client.Changed{What: list.(string)})
	}
}

func (b *broadcaster) broadcast(news any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for subscriber := range b.subscribers {
		select {
		case subscriber <- news:
		default:
			delete(b.subscribers, subscriber)
			close(subscriber)
		}
	}
}

// Subscribe returns each client.Event and client.Changed from now until ctx ends.
// The channel closes if its reader falls far behind.
func (s *State) Subscribe(ctx context.Context) <-chan any {
	subscriber := make(chan any, subscriberBacklog)
	s.events.mu.Lock()
	defer s.events.mu.Unlock()
	if s.events.subscribers == nil {
		s.events.subscribers = map[chan any]bool{}
	}
	s.events.subscribers[subscriber] = true
	context.AfterFunc(ctx, func() {
		s.events.mu.Lock()
		defer s.events.mu.Unlock()
		delete(s.events.subscribers, subscriber)
	})
	return subscriber
}

// trail has the routine changes that are not yet on their way to the database.
type trail struct {
	mu      sync.Mutex
	changes []client.Change
}

// Audit records a change, and does not wait for that. Routine ones come by the thousand, and go together at the next tick.
func (s *State) Audit(change client.Change, routine bool) {
	if !routine {
		s.committer.submit(store.AddChanges([]client.Change{change}, false))
		return
	}
	s.trail.mu.Lock()
	defer s.trail.mu.Unlock()
	s.trail.changes = append(s.trail.changes, change)
}

func (s *State) saveTrail() {
	s.trail.mu.Lock()
	defer s.trail.mu.Unlock()
	if len(s.trail.changes) > 0 {
		s.committer.submit(store.AddChanges(s.trail.changes, true))
		s.trail.changes = nil
	}
}

// Events returns a page of past events, newest first.
func (s *State) Events(ctx context.Context, cursor string, limit int) (list client.EventList, err error) {
	list.Events, list.Next, err = NewestFirst(ctx, cursor, limit, s.config.Store.Events)
	return list, err
}

// Changes returns a page of the audit trail, newest first.
func (s *State) Changes(ctx context.Context, cursor string, limit int) (list client.ChangeList, err error) {
	list.Changes, list.Next, err = NewestFirst(ctx, cursor, limit, s.config.Store.Changes)
	return list, err
}

// NewestFirst returns a page of the rows that read lists by falling number.
func NewestFirst[Item any](ctx context.Context, cursor string, limit int,
	read func(ctx context.Context, before int64, limit int) ([]store.Numbered[Item], error)) (items []Item, next string, err error) {
	before := int64(math.MaxInt64)
	if cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return nil, "", client.Invalid("cursor", errors.New("is not the next of an earlier answer"))
		}
	}
	rows, err := read(ctx, before, limit+1)
	if len(rows) > limit {
		rows, next = rows[:limit], strconv.FormatInt(rows[limit-1].Number, 10)
	}
	items = make([]Item, len(rows))
	for i, row := range rows {
		items[i] = row.Item
	}
	return items, next, store.Unavailable(err)
}
