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
