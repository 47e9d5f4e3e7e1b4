//go:build linux

package gang

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// Delays only ever add, so the shortest of several round trips gives the best reading.
	exchangesPerReading = 8
	exchangePatience    = 2 * time.Second
	// Readings come quickly until the drift is known.
	firstRefresh, longestRefresh = 20 * time.Millisecond, time.Second
	stampBytes                   = 8
)

// Dialer connects to the peer on which Clock.Answer runs.
type Dialer func(context.Context, protocol.Peer) (net.Conn, error)

// Answer tells another node the time for as long as it asks: when each question came, and when the answer left.
func (c Clock) Answer(conn net.Conn) {
	question, stamps := make([]byte, 1), make([]byte, 0, 2*stampBytes)
	for {
		if _, err := conn.Read(question); err != nil {
			return
		}
		answer := binary.BigEndian.AppendUint64(stamps, uint64(c.Now()))
		if _, err := conn.Write(binary.BigEndian.AppendUint64(answer, uint64(c.Now()))); err != nil {
			return
		}
	}
}

// read compares this clock with the one that answers on a new connection.
func (c Clock) read(ctx context.Context, dial Dialer, reference protocol.Peer) (best Reading, err error) {
	conn, err := dial(ctx, reference)
	if err != nil {
		return best, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(exchangePatience))
	stamps := make([]byte, 2*stampBytes)
	for exchange := range exchangesPerReading {
		asked := c.Now()
		if _, err = conn.Write(stamps[:1]); err == nil {
			_, err = io.ReadFull(conn, stamps)
		}
		if err != nil {
			return best, err
		}
		answered := c.Now()
		came, left := time.Duration(binary.BigEndian.Uint64(stamps)), time.Duration(binary.BigEndian.Uint64(stamps[stampBytes:]))
		reading := Reading{At: (asked + answered) / 2, Offset: (came - asked + left - answered) / 2, Error: (answered - asked - (left - came)).Abs() / 2}
		if exchange == 0 || reading.Error < best.Error {
			best = reading
		}
	}
	return best, nil
}

// Follow keeps the estimate of the reference's clock fresh, while jobs take turns, until ctx ends.
func (s *Switcher) Follow(ctx context.Context, dial Dialer) {
	for pause := firstRefresh; ctx.Err() == nil; pause = min(2*pause, longestRefresh) {
		var refresh <-chan time.Time
		if reference, needed := s.referenceToFollow(); needed {
			if reading, err := s.Clock.read(ctx, dial, reference); err == nil {
				s.addReading(reference, reading)
			}
			refresh = time.After(pause)
		}
		select {
		case <-ctx.Done():
		case <-refresh:
		case <-s.newReference:
			pause = firstRefresh
		}
	}
}
