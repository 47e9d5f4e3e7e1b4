package store

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// Ended transfers are kept, newest first, up to both of these.
const (
	keptTransfers  = 1000
	keptPieceBytes = 256 << 20
)

// TransferWork is what a request is to move, and for whom.
type TransferWork struct {
	Request   client.TransferRequest `json:"request"`
	Submitter protocol.Submitter     `json:"submitter"`
}

// UnendedTransfer is a request that a new leader carries on.
type UnendedTransfer struct {
	Answer client.Transfer
	Work   TransferWork
}

// KeyedTransfer is what an Idempotency-Key has made.
type KeyedTransfer struct {
	ID          string
	RequestHash []byte
}

// AddTransfer stores a request. It has work unless it has already ended. key and requestHash are hashes, or nil.
func AddTransfer(t client.Transfer, work *TransferWork, key, requestHash []byte) Write {
	pieces := t.Transfers
	t.Transfers = nil
	return write(`INSERT INTO transfers (id, owner, answer, pieces, work, idempotency_key, request_hash) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		t.ID, t.Owner, t, pieces, work, key, requestHash)
}

// EndTransfer stores how a request ended.
func EndTransfer(t client.Transfer) Write {
	pieces := t.Transfers
	t.Transfers = nil
	return write(`UPDATE transfers SET answer = $2, pieces = $3, work = NULL WHERE id = $1`, t.ID, t, pieces)
}

// DeleteTransfer removes a request.
func DeleteTransfer(id string) Write { return write(`DELETE FROM transfers WHERE id = $1`, id) }

// TrimTransfers removes the oldest ended requests that are past the bounds, but never the one with this id.
func TrimTransfers(spared string) Write {
	return write(`DELETE FROM transfers WHERE id <> $1 AND number IN (
		SELECT number FROM (
			SELECT number, row_number() OVER newest AS place, sum(pg_column_size(pieces)) OVER newest AS bytes
			FROM transfers WHERE work IS NULL WINDOW newest AS (ORDER BY number DESC)) AS ended
		WHERE place > $2 OR bytes > $3)`, spared, keptTransfers, keptPieceBytes)
}

// UnendedTransfers returns them oldest first.
func (s *Store) UnendedTransfers(ctx context.Context) ([]UnendedTransfer, error) {
	return list[UnendedTransfer](ctx, s, `SELECT answer, work FROM transfers WHERE work IS NOT NULL ORDER BY number`)
}

// Transfers returns those before a number, newest first, without their pieces. An empty owner stands for all.
func (s *Store) Transfers(ctx context.Context, owner string, before int64, limit int) ([]Numbered[client.Transfer], error) {
	return list[Numbered[client.Transfer]](ctx, s,
		`SELECT number, answer FROM transfers WHERE number < $1 AND $2 IN ('', owner) ORDER BY number DESC LIMIT $3`, before, owner, limit)
}

// Transfer returns one request, if it is kept.
func (s *Store) Transfer(ctx context.Context, id string, withPieces bool) (_ client.Transfer, found bool, err error) {
	rows, err := list[struct {
		Answer client.Transfer
		Pieces []byte
	}](ctx, s, `SELECT answer, CASE WHEN $2 THEN pieces END FROM transfers WHERE id = $1`, id, withPieces)
	if len(rows) == 0 {
		return client.Transfer{}, false, err
	}
	if rows[0].Pieces != nil { // There may be 100,000s, which the driver's own decoder takes twice as long over.
		err = json.Unmarshal(rows[0].Pieces, &rows[0].Answer.Transfers)
	}
	return rows[0].Answer, true, err
}

// TransfersByKey returns the request that a key has made, if any.
func (s *Store) TransfersByKey(ctx context.Context, key []byte) ([]KeyedTransfer, error) {
	return list[KeyedTransfer](ctx, s, `SELECT id, request_hash FROM transfers WHERE idempotency_key = $1 ORDER BY number DESC LIMIT 1`, key)
}
