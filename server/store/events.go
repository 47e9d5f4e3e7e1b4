package store

import (
	"context"

	"github.com/huddle-sched/huddle/client"
)

// Numbered is an item with its place in the order.
type Numbered[Item any] struct {
	Number int64
	Item   Item
}

// AddEvent stores an event.
func AddEvent(e client.Event) Write {
	return write(`INSERT INTO events (at, kind, subject, message) VALUES ($1, $2, $3, $4)`, e.At, e.Kind, e.Subject, e.Message)
}

// Events returns up to limit events numbered below before, newest first.
func (s *Store) Events(ctx context.Context, before int64, limit int) ([]Numbered[client.Event], error) {
	return list[Numbered[client.Event]](ctx, s, `SELECT id, to_json(events) FROM events WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
}

// AddChanges adds to the audit trail.
func AddChanges(changes []client.Change, routine bool) Write {
	return write(`INSERT INTO audit (at, caller, action, subject, routine) SELECT at, caller, action, subject, $2 FROM json_populate_recordset(NULL::audit, $1)`, changes, routine)
}

// Changes returns up to limit changes numbered below before, newest first.
func (s *Store) Changes(ctx context.Context, before int64, limit int) ([]Numbered[client.Change], error) {
	return list[Numbered[client.Change]](ctx, s, `SELECT id, to_json(audit) FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`, before, limit)
}
