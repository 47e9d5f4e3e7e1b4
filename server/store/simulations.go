package store

import (
	"context"

	"github.com/huddle-sched/huddle/client"
)

// Simulation is a simulation without its report.
type Simulation struct {
	Answer client.Simulation
	// IdempotencyKey and RequestHash are hashes, or nil.
	IdempotencyKey, RequestHash []byte
}

// Simulations returns them all.
func (s *Store) Simulations(ctx context.Context) ([]Simulation, error) {
	return list[Simulation](ctx, s, `SELECT answer, idempotency_key, request_hash FROM simulations`)
}

// SimulationReport returns what PutSimulation was given, or nil.
func (s *Store) SimulationReport(ctx context.Context, id string) ([]byte, error) {
	rows, err := list[struct{ Report []byte }](ctx, s, `SELECT report FROM simulations WHERE id = $1`, id)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Report, err
}

// PutSimulation stores a simulation, or its new state. The report may be nil.
func PutSimulation(simulation Simulation, report []byte) Write {
	return write(`INSERT INTO simulations (id, answer, report, idempotency_key, request_hash) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET answer = excluded.answer, report = excluded.report`,
		simulation.Answer.ID, simulation.Answer, report, simulation.IdempotencyKey, simulation.RequestHash)
}

// KeepSimulations deletes all others.
func KeepSimulations(ids []string) Write {
	return write(`DELETE FROM simulations WHERE id <> ALL ($1)`, ids)
}
