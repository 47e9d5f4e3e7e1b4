package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

// Node is a node that has had a probe.
type Node struct {
	ID          string
	Description cluster.Node
	Interface   string
	Warnings    []string
	Usage       *client.Usage
	Down        bool
	LastSeen    time.Time
}

// Nodes returns every node.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return list[Node](ctx, s, `SELECT id, description, interface, warnings, usage, down, last_seen_at FROM nodes`)
}

// PutNode adds or replaces a node.
func PutNode(n Node) Write {
	return write(`
		INSERT INTO nodes (id, description, interface, warnings, usage, down, last_seen_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET (description, interface, warnings, usage, down, last_seen_at) =
			(excluded.description, excluded.interface, excluded.warnings, excluded.usage, excluded.down, excluded.last_seen_at)`,
		n.ID, n.Description, n.Interface, append([]string{}, n.Warnings...), n.Usage, n.Down, n.LastSeen)
}

// DeleteNode removes a node.
func DeleteNode(id string) Write { return write(`DELETE FROM nodes WHERE id = $1`, id) }

// Drains returns the names of the draining nodes.
func (s *Store) Drains(ctx context.Context) (map[string]bool, error) {
	return s.set(ctx, `SELECT node FROM drains`)
}

// SetDraining marks or unmarks a node.
func SetDraining(name string, draining bool) Write {
	if draining {
		return write(`INSERT INTO drains (node) VALUES ($1) ON CONFLICT DO NOTHING`, name)
	}
	return write(`DELETE FROM drains WHERE node = $1`, name)
}

// RevokeNode shuts an identity out.
func RevokeNode(id string) Write {
	return write(`INSERT INTO revoked_nodes (id) VALUES ($1) ON CONFLICT DO NOTHING`, id)
}

// RevokedNodes returns the ids that are shut out.
func (s *Store) RevokedNodes(ctx context.Context) (map[string]bool, error) {
	return s.set(ctx, `SELECT id FROM revoked_nodes`)
}

func (s *Store) set(ctx context.Context, sql string) (map[string]bool, error) {
	members, member := map[string]bool{}, ""
	rows, _ := s.pool.Query(ctx, sql)
	_, err := pgx.ForEachRow(rows, []any{&member}, func() error {
		members[member] = true
		return nil
	})
	return members, err
}
