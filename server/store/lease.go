package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrDeposed means that another server has taken the lease.
var ErrDeposed = errors.New("another server now leads this cluster")

// deposedCode is what the function fence raises.
const deposedCode = "HU001"

// TakeLease returns a new epoch, or zero while another holder's lease runs.
// A holder takes its own lease back at once: its locked data directory shows that the old process is gone.
func (s *Store) TakeLease(ctx context.Context, term time.Duration) (epoch int64, err error) {
	// A lease that ends further off than a term was written before the database's clock was set back.
	const lapsed = `expires_at NOT BETWEEN clock_timestamp() AND clock_timestamp() + $2`
	// A leader that is paused in the middle of a commit would hold its locks for ever.
	_, err = s.leasing.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity, lease
		WHERE `+lapsed+` AND holder <> $1 AND application_name = $3 || holder
			AND datname = current_database() AND usename = session_user AND backend_xid IS NOT NULL`, s.server, term, connectionPrefix)
	if err != nil {
		return 0, err
	}
	// Following the date keeps the epoch above what probes have seen, even in a database restored from a backup.
	err = s.leasing.QueryRow(ctx, `
		UPDATE lease SET holder = $1, doubts = 0, expires_at = clock_timestamp() + $2,
			epoch = greatest(epoch + 1, extract(epoch FROM clock_timestamp()) * 1000)
		WHERE holder = $1 OR `+lapsed+`
		RETURNING epoch`, s.server, term).Scan(&epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return epoch, err
}

// RenewLease extends the lease by term from now. A zero term gives it up.
func (s *Store) RenewLease(ctx context.Context, epoch int64, term time.Duration) error {
	result, err := s.leasing.Exec(ctx, `UPDATE lease SET expires_at = clock_timestamp() + $2 WHERE epoch = $1`, epoch, term)
	if err == nil && result.RowsAffected() == 0 {
		return ErrDeposed
	}
	return err
}

// HandOver ends the epoch, and keeps the lease for another server for term.
func (s *Store) HandOver(ctx context.Context, epoch int64, server string, term time.Duration) error {
	_, err := s.leasing.Exec(ctx, `UPDATE lease SET holder = $2, epoch = epoch + 1, expires_at = clock_timestamp() + $3 WHERE epoch = $1`, epoch, server, term)
	return err
}

// Server is one of the cluster's servers.
type Server struct {
	ID string
	// Addresses are the host:port of its TLS.
	Addresses []string
	// Epoch is zero unless it holds the lease.
	Epoch int64
	// Strays counts the probes that reach it, and not the leader.
	Strays int
}

// Meet records this server's addresses and strays, and returns the other servers that were seen in the last week.
func (s *Store) Meet(ctx context.Context, addresses []string, strays int) ([]Server, error) {
	return list[Server](ctx, s, `
		WITH own AS (
			INSERT INTO servers (id, addresses, strays, seen_at)
			SELECT $1, $2, $3::integer, now() WHERE $3 > 0 OR NOT EXISTS (SELECT FROM servers WHERE id = $1 AND addresses = $2 AND strays = 0 AND seen_at > now() - interval '1 hour')
			ON CONFLICT (id) DO UPDATE SET addresses = excluded.addresses, strays = excluded.strays, seen_at = excluded.seen_at)
		SELECT id, addresses, coalesce(epoch, 0), CASE WHEN seen_at BETWEEN now() - interval '3 seconds' AND clock_timestamp() THEN strays ELSE 0 END
		FROM servers LEFT JOIN lease ON holder = id AND expires_at > clock_timestamp()
		WHERE id <> $1 AND addresses <> $2 AND seen_at > now() - interval '7 days' ORDER BY id`, s.server, addresses, strays)
}
