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
	subscribers map[chan client.Event]bool
}

// announce logs, stores and broadcasts an event, and waits for none of that.
func (s *State) announce(kind, subject, message string) {
	event := client.Event{At: time.Now().UTC(), Kind: kind, Subject: subject, Message: message}
	s.config.Log.Info(message)
	s.committer.submit(store.AddEvent(event))
	s.events.mu.Lock()
	defer s.events.mu.Unlock()
	for subscriber := range s.events.subscribers {
		select {
		case subscriber <- event:
		default:
			delete(s.events.subscribers, subscriber)
			close(subscriber)
		}
	}
}

// Subscribe returns the events from now until ctx ends. The channel closes if its reader falls far behind.
func (s *State) Subscribe(ctx context.Context) <-chan client.Event {
	subscriber := make(chan client.Event, subscriberBacklog)
	s.events.mu.Lock()
	defer s.events.mu.Unlock()
	if s.events.subscribers == nil {
		s.events.subscribers = map[chan client.Event]bool{}
	}
	s.events.subscribers[subscriber] = true
	context.AfterFunc(ctx, func() {
		s.events.mu.Lock()
		defer s.events.mu.Unlock()
		delete(s.events.subscribers, subscriber)
	})
	return subscriber
}

// Events returns a page of past events, newest first.
func (s *State) Events(ctx context.Context, cursor string, limit int) (list client.EventList, err error) {
	before := int64(math.MaxInt64)
	if cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return list, client.Invalid("cursor", errors.New("is not the next of an earlier answer"))
		}
	}
	rows, err := s.config.Store.Events(ctx, before, limit+1)
	if len(rows) > limit {
		rows, list.Next = rows[:limit], strconv.FormatInt(rows[limit-1].ID, 10)
	}
	list.Events = make([]client.Event, len(rows))
	for i, row := range rows {
		list.Events[i] = row.Event
	}
	return list, unavailable(err)
}
