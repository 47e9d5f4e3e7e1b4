package postgres

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestDataOutlastsARestartBelowALongPrivatePath(t *testing.T) {
	private := filepath.Join(t.TempDir(), strings.Repeat("long name ", 20))
	if err := os.Mkdir(private, 0o700); err != nil {
		t.Fatal(err)
	}
	config := Config{Dir: filepath.Join(private, "postgres"), Throwaway: true, Log: slog.New(slog.DiscardHandler)}
	for _, statement := range []string{"CREATE TABLE kept AS SELECT 1", "SELECT * FROM kept"} {
		server, err := Start(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := pgx.Connect(t.Context(), server.URL())
		if err != nil {
			t.Fatal(err)
		}
		if result, err := conn.Exec(t.Context(), statement); err != nil || result.RowsAffected() != 1 {
			t.Errorf("%s: %v, %v", statement, result, err)
		}
		server.Stop()
		// As after a kill, with the process id since given to a live process.
		if err := os.WriteFile(filepath.Join(config.Dir, "data/postmaster.pid"), []byte("1\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	if err := os.WriteFile(filepath.Join(config.Dir, "data/PG_VERSION"), []byte("99\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), "PostgreSQL 99") || !strings.Contains(err.Error(), "pg_upgrade") {
		t.Errorf("data of another version: %v", err)
	}
}

func TestTheDatasOwnVersionIsPreferred(t *testing.T) {
	dirs := map[int]string{15: "old", 17: "new"}
	for version, want := range map[int]string{0: "new", 15: "old"} {
		if got, err := chooseBinaries(dirs, version); got != want || err != nil {
			t.Errorf("for version %d: %s, %v", version, got, err)
		}
	}
	if _, err := chooseBinaries(nil, 0); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("with none installed: %v", err)
	}
}
