// Package postgres supervises a private PostgreSQL, built from the system's programs.
//
// It is reached only through a socket in its own directory. Both sides name that
// directory by an open descriptor, /proc/self/fd/N: so the socket's path is always
// short enough, and an unprivileged database may live below a folder that only root can enter.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	// childDir is the directory as a child sees it: its first extra descriptor.
	childDir     = "/proc/self/fd/3"
	logName      = "postgres.log"
	restartPause = 500 * time.Millisecond
	readyPoll    = 20 * time.Millisecond
)

// Config describes a private database.
type Config struct {
	Dir string
	// Throwaway trades durability for a quick start, for a database that ends with the process.
	Throwaway bool
	Log       *slog.Logger
}

// Server is a running private database.
type Server struct {
	Config
	binaries string
	user     *syscall.Credential
	dir      *os.File
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Start creates the database if there is none, starts it, and restarts it whenever it dies.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{Config: config, stopped: make(chan struct{})}
	version, err := s.dataVersion()
	if err != nil {
		return nil, err
	}
	if s.binaries, err = chooseBinaries(installed("postgres"), version); err != nil {
		return nil, err
	}
	if s.user, err = prepareDir(s.Dir); err != nil {
		return nil, err
	}
	if version == 0 {
		if err := s.initialise(ctx); err != nil {
			return nil, err
		}
	}
	if s.dir, err = os.Open(s.Dir); err != nil {
		return nil, err
	}
	var running context.Context
	running, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	firstExit := make(chan error, 1)
	go s.supervise(running, firstExit)
	if err := s.awaitReady(ctx, firstExit); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// URL reaches the database from this process.
func (s *Server) URL() string {
	query := url.Values{"host": {fmt.Sprint("/proc/self/fd/", s.dir.Fd())}, "port": {"5432"}, "user": {"huddle"}, "sslmode": {"disable"}}
	return "postgres:///postgres?" + query.Encode()
}

// Stop shuts the database down and waits for its end.
func (s *Server) Stop() {
	s.stop()
	<-s.stopped
	s.dir.Close()
}

// dataVersion is zero when there is no database yet.
func (s *Server) dataVersion() (int, error) {
	if _, err := os.Stat(filepath.Join(s.Dir, "data")); errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(s.Dir, "data", "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("the private database is damaged, and is left as it is: %w", err)
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// initialise works in a draft, so that a crash never leaves half a database.
func (s *Server) initialise(ctx context.Context) error {
	draft := filepath.Join(s.Dir, "draft")
	arguments := []string{"--pgdata", childDir + "/draft", "--username", "huddle", "--auth", "trust", "--encoding", "UTF8", "--locale", "C"}
	if s.Throwaway {
		arguments = append(arguments, "--no-sync")
	}
	if err := s.run(ctx, []string{"draft"}, "initdb", arguments...); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(s.Dir, "data"))
}

func (s *Server) supervise(ctx context.Context, firstExit chan<- error) {
	defer close(s.stopped)
	arguments := []string{"-D", childDir + "/data", "-k", childDir, "-c", "listen_addresses=", "-c", "log_checkpoints=off", "-c", "max_connections=40"}
	if s.Throwaway {
		arguments = append(arguments, "-c", "fsync=off")
	}
	for {
		// After a kill, these name a process id that may since have been given to another.
		err := s.run(ctx, []string{"data/postmaster.pid", ".s.PGSQL.5432.lock"}, "postgres", arguments...)
		if ctx.Err() != nil {
			return
		}
		select {
		case firstExit <- errors.Join(errors.New("PostgreSQL stopped"), err):
		default:
		}
		s.Log.Warn("the private PostgreSQL stopped; starting it again", "cause", err)
		if !wait.For(ctx, restartPause) {
			return
		}
	}
}

func (s *Server) awaitReady(ctx context.Context, exited <-chan error) error {
	for {
		if conn, err := pgconn.Connect(ctx, s.URL()); err == nil {
			return conn.Close(ctx)
		}
		select {
		case err := <-exited:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(readyPoll):
		}
	}
}
