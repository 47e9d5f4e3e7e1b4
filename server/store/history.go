package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// HistoryStep is the shortest step of any series.
const HistoryStep = 10 * time.Second

// tiers go from fine to coarse. Each is rolled up from the one before it.
var tiers = []struct{ step, kept time.Duration }{
	{HistoryStep, 2 * time.Hour},
	{5 * time.Minute, 3 * 24 * time.Hour},
	{time.Hour, 90 * 24 * time.Hour},
}

// Series is a table of figures over time.
type Series struct {
	table   string
	columns []string
}

// The series, with the order of their figures.
var (
	NodeHistory = Series{"node_history", []string{"busy_cpus", "load", "used_memory", "traffic_mbps"}}
	LinkHistory = Series{"link_history", []string{"latency_us", "bandwidth_mbps"}}
)

// Point is a subject's figures at a time.
type Point struct {
	At      time.Time
	Figures []float64
}

// each writes the format once for every column, joined by commas.
func (series Series) each(format string) string {
	parts := make([]string, len(series.columns))
	for i, column := range series.columns {
		parts[i] = strings.ReplaceAll(format, "?", column)
	}
	return strings.Join(parts, ", ")
}

// Record adds a point for each subject. History may be lost in a crash, so it waits for no disk.
func (s *Store) Record(ctx context.Context, series Series, at time.Time, figures map[string][]float64) error {
	rows := make([][]any, 0, len(figures))
	for subject, values := range figures {
		row := []any{subject, int(HistoryStep.Seconds()), at}
		for _, value := range values {
			row = append(row, value)
		}
		rows = append(rows, row)
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL synchronous_commit = off`); err != nil {
			return err
		}
		_, err := tx.CopyFrom(ctx, pgx.Identifier{series.table}, append([]string{"subject", "step", "at"}, series.columns...), pgx.CopyFromRows(rows))
		return err
	})
}

// History returns a subject's points over the span up to now, in the finest step that reaches so far back.
func (s *Store) History(ctx context.Context, series Series, subject string, now time.Time, span time.Duration) (step time.Duration, points []Point, err error) {
	for _, tier := range tiers {
		if step = tier.step; span <= tier.kept {
			break
		}
	}
	points, err = list[Point](ctx, s, fmt.Sprintf(`SELECT at, ARRAY[%s] FROM %s WHERE subject = $1 AND step = $2 AND at > $3 ORDER BY at`, series.each("?"), series.table),
		subject, int(step.Seconds()), now.Add(-span).Add(-step))
	return step, points, err
}

// Compact rolls history up and expires it, which bounds the disk.
func (s *Store) Compact(ctx context.Context, now time.Time) error {
	var batch pgx.Batch
	for _, series := range []Series{NodeHistory, LinkHistory} {
		for i, tier := range tiers[1:] {
			// The newest coarse point may have been made before its step was over, so it is made again.
			batch.Queue(fmt.Sprintf(`
				INSERT INTO %[1]s (subject, step, at, %[2]s)
				SELECT subject, $2::integer, date_bin($3, at, 'epoch'), %[3]s FROM %[1]s
				WHERE step = $1 AND at >= (SELECT coalesce(max(at), '-infinity') FROM %[1]s WHERE step = $2)
				GROUP BY 1, 3
				ON CONFLICT (subject, step, at) DO UPDATE SET %[4]s`,
				series.table, series.each("?"), series.each("avg(?)"), series.each("? = excluded.?")),
				int(tiers[i].step.Seconds()), int(tier.step.Seconds()), tier.step)
		}
		for _, tier := range tiers {
			batch.Queue(fmt.Sprintf(`DELETE FROM %s WHERE step = $1 AND at < $2`, series.table), int(tier.step.Seconds()), now.Add(-tier.kept))
		}
	}
	return s.pool.SendBatch(ctx, &batch).Close()
}
