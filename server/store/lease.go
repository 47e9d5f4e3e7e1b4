package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrDeposed means that another server has taken the lease.
var ErrDeposed = errors.New("another server now leads this cluster")

// TakeLease returns a new epoch, or zero while another holder's lease runs.
// A holder takes its own lease back at once: its locked data directory shows that the old process is gone.
func (s *Store) TakeLease(ctx context.Context, holder string, term time.Duration) (epoch int64, err error) {
	err = s.pool.QueryRow(ctx, `
		UPDATE lease SET holder = $1, epoch = epoch + 1, expires_at = clock_timestamp() + $2
		WHERE holder = $1 OR expires_at <= clock_timestamp()
		RETURNING epoch`, holder, term).Scan(&epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return epoch, err
}

// RenewLease extends the lease by term from now. A zero term gives it up.
func (s *Store) RenewLease(ctx context.Context, epoch int64, term time.Duration) error {
	result, err := s.pool.Exec(ctx, `UPDATE lease SET expires_at = clock_timestamp() + $2 WHERE epoch = $1`, epoch, term)
	if err == nil && result.RowsAffected() == 0 {
		return ErrDeposed
	}
	return err
}
