package store

import (
	"context"

	"github.com/huddle-sched/huddle/client"
)

// RecordTraffic stores what an ended job was seen to send, and learns it for its owner's next run of that name and size.
// A run that was cut short does not replace what is known.
func RecordTraffic(j Job, flows []client.Flow) Write {
	return write(`
		WITH own AS (UPDATE jobs SET traffic = $2 WHERE id = $1)
		INSERT INTO learned_traffic (owner, name, ranks, traffic, learned_at) VALUES ($3, $4, $5, $2, now())
		ON CONFLICT (owner, name, ranks) DO UPDATE SET traffic = excluded.traffic, learned_at = now() WHERE $6`,
		j.ID, flows, j.Answer.Owner, j.Answer.Name, j.Answer.Ranks, j.Answer.State == client.Succeeded)
}

// JobTraffic returns what a job was seen to send.
func (s *Store) JobTraffic(ctx context.Context, id int64) ([]client.Flow, error) {
	return s.flows(ctx, `SELECT traffic FROM jobs WHERE id = $1`, id)
}

// LearnedTraffic returns what an earlier run like this job was seen to send.
func (s *Store) LearnedTraffic(ctx context.Context, job client.Job) ([]client.Flow, error) {
	return s.flows(ctx, `SELECT traffic FROM learned_traffic WHERE owner = $1 AND name = $2 AND ranks = $3`, job.Owner, job.Name, job.Ranks)
}

func (s *Store) flows(ctx context.Context, sql string, arguments ...any) ([]client.Flow, error) {
	row, err := find[struct{ Flows []client.Flow }](ctx, s, sql, arguments...)
	if row == nil {
		return nil, err
	}
	return row.Flows, nil
}
