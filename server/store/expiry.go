package store

import "context"

// Expire keeps the newest so many of each kind of record that piles up.
func (s *Store) Expire(ctx context.Context, keep int) error {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	const pruneAudit = `DELETE FROM audit WHERE routine = $2 AND id <= (SELECT id FROM audit WHERE routine = $2 ORDER BY id DESC OFFSET $1 LIMIT 1)`
	return s.apply(ctx,
		write(`DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - $1`, keep),
		write(pruneAudit, keep, true),
		write(pruneAudit, keep, false),
		write(`DELETE FROM learned_traffic WHERE learned_at <= (SELECT learned_at FROM learned_traffic ORDER BY learned_at DESC OFFSET $1 LIMIT 1)`, keep),
		// The first test spares a cluster with few jobs the search.
		write(`
			WITH gone AS (
				DELETE FROM jobs WHERE (SELECT max(id) FROM jobs) > $1 AND NOT live
					AND id <= (SELECT id FROM jobs WHERE NOT live ORDER BY id DESC OFFSET $1 LIMIT 1)
				RETURNING id),
			streams AS (DELETE FROM job_streams WHERE job IN (SELECT id FROM gone))
			DELETE FROM job_sources WHERE job IN (SELECT id FROM gone)`, keep))
}
