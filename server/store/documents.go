package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

// Document is a value that is stored and replaced as a whole.
type Document[T any] string

// The documents.
const (
	Declarations Document[cluster.Cluster]          = "declarations"
	Measurements Document[MeasuredNetwork]          = "measurements"
	ProbeMode    Document[client.DiscoverySettings] = "discovery"
	Budgets      Document[map[string]Spending]      = "budgets"
)

// MeasuredNetwork is what discovery has found.
type MeasuredNetwork struct {
	Network  cluster.Cluster `json:"network"`
	Pings    []cluster.Pair  `json:"pings"`
	Surveyed int             `json:"surveyed"`
}

// Spending is how much of its test budgets a node had used at a moment.
type Spending struct {
	Bytes          float64   `json:"bytes"`
	CrossZoneBytes float64   `json:"cross_zone_bytes"`
	At             time.Time `json:"at"`
}

// Load returns the document, or the zero value if it was never stored.
func (d Document[T]) Load(ctx context.Context, s *Store) (value T, err error) {
	err = s.pool.QueryRow(ctx, `SELECT body FROM documents WHERE name = $1`, string(d)).Scan(&value)
	if errors.Is(err, pgx.ErrNoRows) {
		return value, nil
	}
	return value, err
}

// Put replaces the document.
func (d Document[T]) Put(value T) Write {
	return write(`INSERT INTO documents (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body`, string(d), value)
}
