package store

import "context"

// Stream names a job's output, or its input.
type Stream struct {
	Job   int64
	Input bool
}

// Submitter is the source of a job's input. The sources of its output are its nodes, from 0.
const Submitter = -1

// Chunk is a piece of a stream.
type Chunk struct {
	Position int64
	Data     []byte
}

// Source is how much one sender has added to a stream.
type Source struct {
	Source int
	Sent   int64
	Ended  bool
}

// Progress returns what one source has sent, and the position at which its stream now ends.
func (s *Store) Progress(ctx context.Context, stream Stream, source int) (Source, int64, error) {
	row, err := find[struct {
		Source
		End int64
	}](ctx, s, `
		SELECT $3::integer, coalesce(sent, 0), coalesce(ended, false),
			coalesce((SELECT position + length(data) FROM job_streams WHERE job = $1 AND input = $2 ORDER BY position DESC LIMIT 1), 0)
		FROM (SELECT) AS one LEFT JOIN job_sources ON job = $1 AND source = $3`, stream.Job, stream.Input, source)
	if err != nil {
		return Source{}, 0, err
	}
	return row.Source, row.End, nil
}

// Sources returns the progress of each source that has sent anything for a job.
func (s *Store) Sources(ctx context.Context, job int64) ([]Source, error) {
	return list[Source](ctx, s, `SELECT source, sent, ended FROM job_sources WHERE job = $1`, job)
}

// Append adds a chunk, if it has any data, and drops those that lie wholly from keepUpTo to keepFrom.
// It needs no lease, since a position can be filled only once.
func (s *Store) Append(ctx context.Context, stream Stream, source Source, chunk Chunk, keepUpTo, keepFrom int64) error {
	return s.apply(ctx,
		write(`INSERT INTO job_streams (job, input, position, data) SELECT $1, $2, $3, $4 WHERE length($4::bytea) > 0`, stream.Job, stream.Input, chunk.Position, chunk.Data),
		write(`DELETE FROM job_streams WHERE job = $1 AND input = $2 AND position >= $3 AND position < $4 AND position + length(data) <= $4`, stream.Job, stream.Input, keepUpTo, keepFrom),
		write(`INSERT INTO job_sources (job, source, sent, ended) VALUES ($1, $2, $3, $4)
			ON CONFLICT (job, source) DO UPDATE SET sent = excluded.sent, ended = excluded.ended`, stream.Job, source.Source, source.Sent, source.Ended))
}

// Chunks returns the next chunks that start at or after from, up to about so many bytes.
func (s *Store) Chunks(ctx context.Context, stream Stream, from, bytes int64) ([]Chunk, error) {
	return list[Chunk](ctx, s, `
		SELECT position, data FROM job_streams WHERE job = $1 AND input = $2 AND position >= $3
			AND position < $4 + (SELECT min(position) FROM job_streams WHERE job = $1 AND input = $2 AND position >= $3)
		ORDER BY position`, stream.Job, stream.Input, from, bytes)
}
