package store

import "context"

// KeepSecret returns the named secret, which becomes candidate if there is none yet.
func (s *Store) KeepSecret(ctx context.Context, name string, candidate []byte) (secret []byte, err error) {
	err = s.pool.QueryRow(ctx, `
		INSERT INTO secrets (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = secrets.value
		RETURNING value`, name, candidate).Scan(&secret)
	return secret, err
}

// Token is what is kept of a token: never its secret.
type Token struct {
	Hash []byte
	Role string
}

// Tokens returns every valid token.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return list[Token](ctx, s, `SELECT hash, role FROM tokens`)
}

// AddToken stores a token.
func AddToken(token Token) Write {
	return write(`INSERT INTO tokens (hash, role) VALUES ($1, $2)`, token.Hash, token.Role)
}
