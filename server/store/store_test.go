package store

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/internal/postgres"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Store {
	t.Helper()
	database, err := postgres.Start(t.Context(), postgres.Config{Dir: t.TempDir(), Throwaway: true, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(database.Stop)
	s, err := Open(database.URL(), "a")
	check(t, err)
	t.Cleanup(s.Close)
	check(t, s.Migrate(t.Context()))
	return s
}

func TestAnOldEpochCommitsNothing(t *testing.T) {
	s := open(t)
	rival := &Store{leasing: s.leasing, server: "b"}
	old, err := s.TakeLease(t.Context(), time.Hour)
	check(t, err)
	if epoch, err := rival.TakeLease(t.Context(), time.Hour); epoch != 0 || err != nil {
		t.Fatalf("a running lease was taken: epoch %d, %v", epoch, err)
	}
	check(t, s.RenewLease(t.Context(), old, 0))
	epoch, err := rival.TakeLease(t.Context(), time.Hour)
	check(t, err)
	if err := s.Commit(t.Context(), old, SetDraining("late", true)); epoch <= old || !errors.Is(err, ErrDeposed) {
		t.Errorf("epoch %d after %d; the old one's commit gave %v", epoch, old, err)
	}
	check(t, s.Commit(t.Context(), epoch, SetDraining("n1", true)))
	if drains, err := s.Drains(t.Context()); err != nil || len(drains) != 1 || !drains["n1"] {
		t.Errorf("%v, %v", drains, err)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	s := open(t)
	_, err := s.pool.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	check(t, err)
	if err := s.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "9999") {
		t.Errorf("%v", err)
	}
}

func TestHistoryIsRolledUpAndExpires(t *testing.T) {
	s, start := open(t), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for minute, bandwidth := range map[time.Duration]float64{0: 100, 1: 200, 7: 450} {
		check(t, s.Record(t.Context(), LinkHistory, start.Add(minute*time.Minute), map[string][]float64{"n1": {5, bandwidth}}))
		check(t, s.Record(t.Context(), NodeHistory, start.Add(minute*time.Minute), map[string][]float64{"n1": {1, 1, 1, 1}}))
	}
	const day = 24 * time.Hour
	for _, c := range []struct {
		after, step time.Duration
		want        []float64
		rows        int
	}{
		{10 * time.Minute, 10 * time.Second, []float64{100, 200, 450}, 6},
		{day, 5 * time.Minute, []float64{150, 450}, 3},
		{30 * day, time.Hour, []float64{300}, 1},
		{91 * day, time.Hour, nil, 0},
	} {
		now := start.Add(c.after)
		check(t, s.Compact(t.Context(), now))
		step, points, err := s.History(t.Context(), LinkHistory, "n1", now, c.after)
		check(t, err)
		var got []float64
		for _, point := range points {
			got = append(got, point.Figures[1])
		}
		var rows int
		check(t, s.pool.QueryRow(t.Context(), `SELECT count(*) FROM node_history`).Scan(&rows))
		if step != c.step || !cmp.Equal(got, c.want) || rows != c.rows {
			t.Errorf("after %v: %v in steps of %v, and %d rows; want %v, %v and %d", c.after, got, step, rows, c.want, c.step, c.rows)
		}
	}
}

func TestABadURLIsNotRepeated(t *testing.T) {
	if _, err := Open("postgres://user:hunter2@host:port/db", "a"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%v", err)
	}
}
