package store

import (
	"context"
	"time"

	"github.com/huddle-sched/huddle/client"
)

// Token is what is kept of a token: never its secret.
type Token struct {
	Hash []byte
	client.Caller
	CreatedAt time.Time
}

// Tokens returns every valid token, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return list[Token](ctx, s, `SELECT hash, name, role, unix_user, created_at FROM tokens ORDER BY created_at`)
}

// AddToken stores a token. With replace, all others of its name are revoked.
// It needs no lease, since every server has tokens of its own.
func (s *Store) AddToken(ctx context.Context, token Token, replace bool) error {
	return s.apply(ctx,
		write(`DELETE FROM tokens WHERE name = $1 AND $2`, token.Name, replace),
		write(`INSERT INTO tokens (hash, name, role, unix_user) VALUES ($1, $2, $3, $4)`, token.Hash, token.Name, token.Role, token.User))
}

// RevokeToken removes the token of a name.
func (s *Store) RevokeToken(ctx context.Context, name string) error {
	return s.apply(ctx, write(`DELETE FROM tokens WHERE name = $1`, name))
}
