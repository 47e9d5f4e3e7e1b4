package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// databasePatience covers a database that starts together with the server.
	databasePatience = 15 * time.Second
	retryPause       = 250 * time.Millisecond
	// privateDatabase is its folder in the data directory.
	privateDatabase = "postgres"
)

func (s *Server) openDatabase(ctx context.Context) error {
	id, err := s.dir.Keep("server.id", func() []byte { return []byte(rand.Text()) })
	if err != nil {
		return err
	}
	url := s.config.DatabaseURL
	if url == "" {
		private, err := postgres.Start(ctx, postgres.Config{Dir: s.dir.Path(privateDatabase), Throwaway: s.config.Throwaway, Log: s.config.Log})
		if err != nil {
			return err
		}
		s.onStop(private.Stop)
		url = private.URL()
	}
	if s.store, err = store.Open(url, string(id)); err != nil {
		return err
	}
	s.onStop(s.store.Close)
	patience, cancel := context.WithTimeout(ctx, databasePatience)
	defer cancel()
	for err = s.store.Ping(patience); err != nil; err = s.store.Ping(patience) {
		if store.IsRefusal(err) || !wait.For(patience, retryPause) {
			return fmt.Errorf("reaching the database: %w", err)
		}
	}
	s.watchDatabase()
	return s.store.Migrate(ctx)
}

// watchDatabase outlasts the server's services, so that a hung database does not hold up their end.
func (s *Server) watchDatabase() {
	ctx, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	s.onStop(watcher.Wait)
	s.onStop(stop)
	watcher.Go(func() {
		s.store.Watch(ctx, func(cause error) {
			if cause != nil {
				s.config.Log.Warn("the database is away; what needs it gets 503 meanwhile", "cause", cause)
			} else {
				s.config.Log.Info("the database is back")
			}
		})
	})
}
