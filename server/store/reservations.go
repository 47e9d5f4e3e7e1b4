package store

import (
	"context"
	"time"

	"github.com/huddle-sched/huddle/client"
)

// Reservation is a placement whose resources are held.
type Reservation struct {
	Placement client.Placement
	Loads     []LinkLoad
	// Term is how long it was last asked to be held.
	Term      time.Duration
	ExpiresAt time.Time
	// IdempotencyKey and RequestHash are hashes, or nil.
	IdempotencyKey, RequestHash []byte
	// Age is the time since Term began, by the database's clock, when the row was read.
	Age time.Duration
}

// LinkLoad is the share of a link that a reservation's job takes.
type LinkLoad struct {
	Link string  `json:"link"`
	Up   float64 `json:"up"`
	Down float64 `json:"down"`
}

// Reservations returns every reservation, expired ones included.
func (s *Store) Reservations(ctx context.Context) ([]Reservation, error) {
	return list[Reservation](ctx, s, `SELECT placement, loads, term, expires_at, idempotency_key, request_hash, now() - renewed_at FROM reservations`)
}

// AddReservation stores a reservation.
func AddReservation(r Reservation) Write {
	return write(`INSERT INTO reservations (id, placement, loads, term, expires_at, idempotency_key, request_hash) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		r.Placement.ID, r.Placement, append([]LinkLoad{}, r.Loads...), r.Term, r.ExpiresAt, r.IdempotencyKey, r.RequestHash)
}

// RenewReservation moves a reservation's end.
func RenewReservation(id string, term time.Duration, expiresAt time.Time) Write {
	return write(`UPDATE reservations SET term = $2, expires_at = $3, renewed_at = now() WHERE id = $1`, id, term, expiresAt)
}

// DeleteReservation removes a reservation.
func DeleteReservation(id string) Write { return write(`DELETE FROM reservations WHERE id = $1`, id) }
