package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// databasePatience covers a database that starts together with the server.
	databasePatience = 15 * time.Second
	retryPause       = 250 * time.Millisecond
	leaseTerm        = 3 * time.Second
	leaseRenewal     = leaseTerm / 4
)

func (s *Server) openDatabase(ctx context.Context) (err error) {
	url := s.config.DatabaseURL
	if url == "" {
		private, err := postgres.Start(ctx, postgres.Config{Dir: s.dir.Path("postgres"), Throwaway: s.config.Throwaway, Log: s.config.Log})
		if err != nil {
			return err
		}
		s.onStop(private.Stop)
		url = private.URL()
	}
	if s.store, err = store.Open(url); err != nil {
		return err
	}
	s.onStop(s.store.Close)
	patience, cancel := context.WithTimeout(ctx, databasePatience)
	defer cancel()
	for err = s.store.Ping(patience); err != nil; err = s.store.Ping(patience) {
		if store.IsRefusal(err) || !pause(patience, retryPause) {
			return fmt.Errorf("reaching the database: %w", err)
		}
	}
	return s.store.Migrate(ctx)
}

// pause reports whether ctx outlasted the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// lead waits for the lease, and keeps it until the server stops.
func (s *Server) lead(ctx context.Context) (epoch int64, err error) {
	holder, err := s.dir.Keep("server.id", func() []byte { return []byte(rand.Text()) })
	for tries := 0; err == nil && epoch == 0; tries++ {
		if tries == 1 {
			s.config.Log.Info("another server leads this cluster; waiting to take over")
		}
		if tries > 0 && !pause(ctx, retryPause) {
			return 0, ctx.Err()
		}
		epoch, err = s.store.TakeLease(ctx, string(holder), leaseTerm)
	}
	if err != nil {
		return 0, err
	}
	renew := func(ctx context.Context, term time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, leaseTerm)
		defer cancel()
		return s.store.RenewLease(ctx, epoch, term)
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for pause(ctx, leaseRenewal) {
			// While the database is away no one else can take the lease either, so only a successor ends this server.
			if err := renew(ctx, leaseTerm); errors.Is(err, store.ErrDeposed) {
				s.stop(err)
			}
		}
	}()
	s.onStop(func() {
		<-stopped
		_ = renew(context.Background(), 0) // Failing this, it runs out by itself.
	})
	return epoch, nil
}
