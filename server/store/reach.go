package store

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// silencePatience is how long the database may take to answer a ping, or a new connection.
	silencePatience = 3 * time.Second
	pingEvery       = 400 * time.Millisecond
)

var errAway = errors.New("it does not answer")

// reach cuts every connection once the database is away, so that a hung one costs no more than a stopped one.
type reach struct {
	// spell ends when the database is found to be away.
	spell atomic.Pointer[context.Context]
	end   context.CancelCauseFunc
}

func (r *reach) begin() {
	spell, end := context.WithCancelCause(context.Background())
	r.end = end
	r.spell.Store(&spell)
}

// Away returns an error while the database is known not to answer. Every query then fails at once.
func (r *reach) Away() error { return context.Cause(*r.spell.Load()) }

// guard makes connections that last no longer than the present spell.
func (r *reach) guard(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		spell := *r.spell.Load()
		if spell.Err() != nil {
			return nil, errAway
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(spell, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return guardedConn{conn, context.AfterFunc(spell, func() { conn.Close() })}, nil
	}
}

type guardedConn struct {
	net.Conn
	release func() bool
}

func (c guardedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// Watch pings the database until ctx ends. tell gets the cause when it goes away, and nil when it is back.
func (s *Store) Watch(ctx context.Context, tell func(error)) {
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for {
		brief, cancel := context.WithTimeout(ctx, silencePatience)
		err := s.watching.Ping(brief)
		switch cancel(); {
		case ctx.Err() != nil:
			return
		case err != nil && s.Away() == nil:
			s.end(errAway)
			s.pool.Reset()
			s.leasing.Reset()
			tell(err)
		case err == nil && s.Away() != nil:
			s.begin()
			tell(nil)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}
