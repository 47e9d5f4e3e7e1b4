package server

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/server/store"
)

// dumpHeader starts all that pg_dump writes as SQL.
const dumpHeader = "--\n-- PostgreSQL database dump\n"

// ErrNotABackup means that a file is not one that Backup wrote.
var ErrNotABackup = errors.New("this is not a file from huddle backup, which is a gzipped dump")

// Backup writes the cluster as of one moment to a file that only its owner can read. Servers may be running.
// Of config it uses the database's URL, or else the data directory.
func Backup(ctx context.Context, config Config, path string) error {
	if _, err := os.Stat(filepath.Join(config.DataDir, privateDatabase)); config.DatabaseURL == "" && err != nil {
		return fmt.Errorf("there is no private database to back up: give the server's --data-dir, or its --database-url (%w)", err)
	}
	return withDatabase(ctx, config, func(programs postgres.Database, _ *store.Store, found store.Occupancy) error {
		if !found.HasCluster {
			return errors.New("the database holds no cluster")
		}
		return datadir.WriteStream(path, func(file io.Writer) error {
			packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
			return errors.Join(programs.Dump(ctx, packed), packed.Close())
		})
	})
}

// Restoring says what a restore may do.
type Restoring struct {
	// Replace lets it overwrite a cluster.
	Replace bool
	// KeepQueue lets the backup's queued jobs run, although they may have run since. Otherwise they are cancelled.
	KeepQueue bool
}

// Restore loads a backup, whole or not at all, into a database that no server is using. A private one is made if need be.
func Restore(ctx context.Context, config Config, backup io.Reader, how Restoring) (restored store.Contents, err error) {
	dump, err := gzip.NewReader(backup)
	header := make([]byte, len(dumpHeader))
	if err == nil {
		_, err = io.ReadFull(dump, header)
	}
	if err != nil || string(header) != dumpHeader {
		return restored, ErrNotABackup
	}
	err = withDatabase(ctx, config, func(programs postgres.Database, database *store.Store, found store.Occupancy) error {
		switch {
		case found.InUse:
			return errors.New("a server is using this database: stop all of them first")
		case found.HasCluster && !how.Replace:
			return errors.New("the database holds a cluster already: restore into an empty one, or give --replace to overwrite it")
		}
		before, after := store.RestoreScript(how.KeepQueue)
		script := &watchedReader{Reader: io.MultiReader(strings.NewReader(before), dump, strings.NewReader(after))}
		if err := programs.Run(ctx, script); script.err != nil {
			return fmt.Errorf("nothing was restored, since the backup is damaged: %w", script.err)
		} else if err != nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
		restored, err = database.Contents(ctx)
		return err
	})
	return restored, err
}

// watchedReader keeps a failure to read, which the program that is fed takes for the end of its input.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(buffer []byte) (int, error) {
	size, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return size, err
}

func withDatabase(ctx context.Context, config Config, use func(postgres.Database, *store.Store, store.Occupancy) error) error {
	url, leave, err := reachDatabase(ctx, config)
	if err != nil {
		return err
	}
	defer leave()
	database, err := store.Open(url, "")
	if err != nil {
		return err
	}
	defer database.Close()
	found, err := database.Occupancy(ctx)
	if err != nil {
		return fmt.Errorf("reaching the database: %w", err)
	}
	return use(postgres.Database(url), database, found)
}

// reachDatabase starts the private database, unless a server has.
func reachDatabase(ctx context.Context, config Config) (url string, leave func(), err error) {
	if config.DatabaseURL != "" {
		return config.DatabaseURL, func() {}, nil
	}
	dir, lockErr := datadir.Open(config.DataDir)
	if lockErr != nil {
		url, leave, err := postgres.Visit(filepath.Join(config.DataDir, privateDatabase))
		if err != nil {
			return url, nil, lockErr
		}
		return url, leave, nil
	}
	private, err := postgres.Start(ctx, postgres.Config{Dir: dir.Path(privateDatabase), Throwaway: config.Throwaway, Log: config.Log})
	if err != nil {
		return "", nil, errors.Join(err, dir.Close())
	}
	return private.URL(), func() {
		private.Stop()
		dir.Close()
	}, nil
}
