// Package store holds all of Huddle's SQL.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/migrations"
)

const (
	// idleInTransaction stops a paused server from holding locks against the others.
	idleInTransaction = "3s"
	// connectionPrefix and a server's id name its connections.
	connectionPrefix = "huddle "
	connections      = 12
	// readPatience ends a query that waits for a lock for ever.
	readPatience = 30 * time.Second
)

// Store is the database.
type Store struct {
	pool *pgxpool.Pool
	// These are apart, so that no load costs the leader its lease, or passes for an outage.
	leasing, watching *pgxpool.Pool
	server            string
	// doubts counts the commits that failed, and may yet land.
	doubts atomic.Int64
	reach
}

// Open prepares to use the database at url, as the server with an id. It does not connect yet.
func Open(url, server string) (*Store, error) {
	if err := checkURL(url); err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message may quote the password.
		return nil, errors.New("--database-url is not a PostgreSQL URL such as postgres://user:password@host/database")
	}
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = idleInTransaction
	config.ConnConfig.RuntimeParams["application_name"] = connectionPrefix + server
	config.MaxConns = max(config.MaxConns, connections)
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, silencePatience)
	s := &Store{server: server}
	s.begin()
	newPool := func() *pgxpool.Pool {
		pool, failure := pgxpool.NewWithConfig(context.Background(), config.Copy())
		err = cmp.Or(err, failure)
		return pool
	}
	s.watching = newPool()
	config.ConnConfig.DialFunc = s.guard(config.ConnConfig.DialFunc)
	s.pool, s.leasing = newPool(), newPool()
	return s, err
}

// Close ends the connections, after Watch has returned.
func (s *Store) Close() {
	s.watching.Close()
	s.pool.Close()
	s.leasing.Close()
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Migrate brings the schema up to date, and refuses one from a later Huddle.
func (s *Store) Migrate(ctx context.Context) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(s.pool), migrations.Files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema %d, and this huddle knows only up to %d: run a newer huddle", stored, known)
	}
	return err
}

// Write is one statement of a commit.
type Write struct {
	sql       string
	arguments []any
}

func write(sql string, arguments ...any) Write { return Write{sql, arguments} }

// Commit makes the writes durable, all or none, provided that epoch still leads.
// After an error they may or may not land, but never after a later commit.
func (s *Store) Commit(ctx context.Context, epoch int64, writes ...Write) error {
	err := s.apply(ctx, append([]Write{write(`SELECT fence($1, $2)`, epoch, s.doubts.Load())}, writes...)...)
	if err != nil {
		s.doubts.Add(1)
	}
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok && answer.Code == deposedCode {
		return ErrDeposed
	}
	return err
}

// apply sends the writes as one batch, which is one transaction and one round trip.
func (s *Store) apply(ctx context.Context, writes ...Write) error {
	var batch pgx.Batch
	for _, w := range writes {
		batch.Queue(w.sql, w.arguments...)
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}

// Unavailable gives a failure of the database, if there is one, its HTTP form.
func Unavailable(cause error) error {
	if cause == nil {
		return nil
	}
	return client.NewProblem(http.StatusServiceUnavailable, "the database is not available; try again: %v", cause)
}

// list runs a query whose columns are the fields of Row, in order.
func list[Row any](ctx context.Context, s *Store, sql string, arguments ...any) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	rows, _ := s.pool.Query(ctx, sql, arguments...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// find is list for at most one row. It returns nil if there is none.
func find[Row any](ctx context.Context, s *Store, sql string, arguments ...any) (*Row, error) {
	rows, err := list[Row](ctx, s, sql, arguments...)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// IsRefusal reports whether the database answered with an error that waiting will not cure, such as a wrong password.
func IsRefusal(err error) bool {
	const startingUp = "57P03"
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && answer.Code != startingUp
}
