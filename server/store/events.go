package store

import (
	"context"

	"github.com/huddle-sched/huddle/client"
)

// keptEvents bounds the table.
const keptEvents = 100_000

// Event is an event with its place in the order.
type Event struct {
	ID int64
	client.Event
}

// AddEvent stores an event.
func AddEvent(e client.Event) Write {
	return write(`INSERT INTO events (at, kind, subject, message) VALUES ($1, $2, $3, $4)`, e.At, e.Kind, e.Subject, e.Message)
}

// Events returns up to limit events older than the one with the id before, newest first.
func (s *Store) Events(ctx context.Context, before int64, limit int) ([]Event, error) {
	return list[Event](ctx, s, `SELECT id, at, kind, subject, message FROM events WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
}

func (s *Store) expireEvents(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - $1`, keptEvents)
	return err
}
