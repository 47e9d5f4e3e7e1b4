// Package server assembles Huddle's server: its database, its lease, gossip and the API.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/server/api"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	headerPatience = 10 * time.Second
	idlePatience   = 2 * time.Minute
	// lastAnswers is how long requests under way get to finish when the server stops.
	lastAnswers = 2 * time.Second
)

// Server is a running server.
type Server struct {
	// URL is the dashboard and the API, in plain HTTP on loopback.
	URL                   string
	AdminToken, JoinToken string

	config        Config
	dir           *datadir.Dir
	store         *store.Store
	keys          keys
	writingTokens sync.Mutex
	handler       atomic.Pointer[http.Handler]
	hasAnswered   atomic.Bool

	// addresses are this server's TLS ports, and advertise its address in the gossip.
	addresses []string
	advertise netip.Addr
	others    atomic.Pointer[[]store.Server]
	strays    strays

	// running ends when the server is told to stop, or must; its cause says which.
	running context.Context
	stop    context.CancelCauseFunc
	// undo holds the steps of shutting down, to be run last first.
	undo []func()
}

// Start returns once the server answers, as the leader or for it. It runs until ctx ends; then call Wait.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	s := &Server{config: config}
	s.running, s.stop = context.WithCancelCause(ctx)
	if err := s.start(s.running); err != nil {
		s.stop(err)
		return nil, errors.Join(s.Wait(), ctx.Err())
	}
	return s, nil
}

// Wait returns when the server has shut down, with the cause if it was not asked to.
func (s *Server) Wait() error {
	<-s.running.Done()
	for _, step := range slices.Backward(s.undo) {
		step()
	}
	s.undo = nil
	if cause := context.Cause(s.running); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

func (s *Server) onStop(step func()) { s.undo = append(s.undo, step) }

func (s *Server) start(ctx context.Context) (err error) {
	if s.dir, err = datadir.Open(s.config.DataDir); err != nil {
		return err
	}
	s.onStop(func() { s.dir.Close() })
	plain, secure, err := s.listen()
	if err != nil {
		return err
	}
	var hosts []string
	if hosts, s.advertise, err = s.config.addresses(ctx, s.config.Bind); err != nil {
		return err
	}
	for _, host := range hosts {
		s.addresses = append(s.addresses, net.JoinHostPort(host, strconv.Itoa(secure.Addr().(*net.TCPAddr).Port)))
	}
	s.answerWith(http.HandlerFunc(api.Starting))
	web := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerPatience,
		IdleTimeout:       idlePatience,
		ErrorLog:          slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	s.onStop(func() { web.Close() })
	go web.Serve(plain) //nolint:errcheck // It ends only when closed.

	if err := s.openDatabase(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.meet(ctx), s.loadKeys(ctx)); err != nil {
		return err
	}
	tlsConfig, err := s.keys.authority.ServerTLS(hosts)
	if err != nil {
		return err
	}
	if s.AdminToken, s.JoinToken, err = s.writeTokens(ctx, client.Token{}); err != nil {
		return err
	}
	go web.Serve(tls.NewListener(secure, tlsConfig)) //nolint:errcheck // It ends only when closed.
	var workers sync.WaitGroup
	s.onStop(workers.Wait)
	s.onStop(func() {
		patience, cancel := context.WithTimeout(context.Background(), lastAnswers)
		defer cancel()
		_ = web.Shutdown(patience)
	})
	answering := make(chan struct{})
	workers.Go(func() { s.keepInTouch(ctx) })
	workers.Go(func() {
		s.takePart(ctx, func() {
			if !s.hasAnswered.Swap(true) {
				close(answering)
			}
		})
	})
	select {
	case <-answering:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Server) answerWith(handler http.Handler) { s.handler.Store(&handler) }

// listen takes the ports first, so that a clash is reported before any slow work.
func (s *Server) listen() (plain, secure net.Listener, err error) {
	if plain, err = net.Listen("tcp", s.config.Listen); err != nil {
		return nil, nil, fmt.Errorf("%w: choose another --listen", err)
	}
	s.onStop(func() { plain.Close() })
	s.URL = "http://" + plain.Addr().String()
	if !s.config.Bind.IsValid() {
		s.config.Bind = plain.Addr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	}
	if secure, err = net.Listen("tcp", netip.AddrPortFrom(s.config.Bind, s.config.Port).String()); err != nil {
		return nil, nil, fmt.Errorf("%w: choose another --bind or --port", err)
	}
	s.onStop(func() { secure.Close() })
	return plain, secure, nil
}
