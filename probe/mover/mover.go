//go:build linux

// Package mover copies files between the shared folders of nodes, in the turns that receivers grant.
//
// A mover does only what the server has told it to. A receiver connects to each sender, names the files
// that it lacks, and then says how far the sender may go. Both ends prove their node's key.
package mover

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	// orphanPatience is how long a request outlives the server's last word of it.
	orphanPatience = 10 * time.Minute
	// commitsAtOnce bounds the whole files that wait for the disk.
	commitsAtOnce = 64
)

// Config describes a mover.
type Config struct {
	// Share is the one folder that it reads and writes.
	Share string
	Key   ed25519.PrivateKey
	// Dial returns a connection that the peer's Answer gets.
	Dial func(context.Context, protocol.Peer) (net.Conn, error)
	// Account says with whose rights a submitter's files are read and written. Nil stands for the process's own.
	Account func(protocol.Submitter) (*Account, error)
}

// Mover sends and receives a node's files.
type Mover struct {
	Config
	ctx         context.Context
	root        *os.Root
	certificate tls.Certificate
	commits     chan struct{}
	turns       turns
	notes       notes

	mu       sync.Mutex
	requests map[string]*request
}

// New returns a mover that works until ctx ends.
func New(ctx context.Context, config Config) (*Mover, error) {
	certificate, err := selfSigned(config.Key)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(config.Share)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { root.Close() })
	m := &Mover{Config: config, ctx: ctx, root: root, certificate: certificate, commits: make(chan struct{}, commitsAtOnce), requests: map[string]*request{}}
	m.notes = notes{mover: m, queues: map[protocol.Peer]chan note{}}
	m.turns.tell = m.notes.send
	return m, nil
}

// request is a node's part in one transfer request.
type request struct {
	id string
	folder
	ctx    context.Context
	stop   context.CancelFunc
	expiry *time.Timer
	// news wakes a report that waits.
	news chan struct{}
	// preparing makes a repeat of Expect, and the end, wait for the one before.
	preparing sync.Mutex

	mu       sync.Mutex
	offered  map[int]offered
	expected map[int]*stream
	failure  error
}

// Do carries out a task of the server's.
func (m *Mover) Do(ctx context.Context, task protocol.TransferTask) (result protocol.TransferResult) {
	var err error
	switch r := m.find(task.Request); {
	case task.Timetable != nil:
		m.turns.replace(m.ctx, *task.Timetable, m.stream)
	case task.Offer != nil:
		if r, err = m.open(task.Request, task.Offer.Submitter); err == nil {
			result.Files, err = r.offer(task.Offer.Streams)
		}
	case task.Expect != nil:
		if r, err = m.open(task.Request, task.Expect.Submitter); err == nil {
			err = m.expect(r, *task.Expect)
		}
	case r == nil:
		result.Unknown = true
	case task.Drop:
		m.drop(r, task.Discard)
	default:
		r.expiry.Reset(orphanPatience)
		result, err = r.report(ctx, task.Report)
	}
	// What breaks because the probe is stopping is no fault of the request.
	if err != nil && m.ctx.Err() == nil {
		result.Failure = err.Error()
	}
	result.Unknown = result.Unknown || m.ctx.Err() != nil
	return result
}

func (m *Mover) find(id string) *request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[id]
}

func (m *Mover) stream(id string, number int) *stream {
	r := m.find(id)
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.expected[number]
}

func (m *Mover) open(id string, submitter protocol.Submitter) (*request, error) {
	if r := m.find(id); r != nil {
		return r, nil
	}
	account, err := m.Account(submitter)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests[id] == nil {
		r := &request{id: id, folder: folder{m.root, account}, news: make(chan struct{}, 1), expected: map[int]*stream{}}
		r.ctx, r.stop = context.WithCancel(m.ctx)
		r.expiry = time.AfterFunc(orphanPatience, func() { m.drop(r, false) })
		m.requests[id] = r
	}
	return m.requests[id], nil
}

// drop returns once the request writes no more.
func (m *Mover) drop(r *request, discard bool) {
	m.mu.Lock()
	delete(m.requests, r.id)
	m.mu.Unlock()
	r.expiry.Stop()
	r.stop()
	r.preparing.Lock()
	defer r.preparing.Unlock()
	for _, s := range r.expected {
		if <-s.ended; discard {
			s.discard()
		}
	}
}

// permanent marks a failure that trying again will not cure.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func failf(format string, args ...any) error { return permanent{fmt.Errorf(format, args...)} }

// failsOn ends the request if err is permanent, and reports whether it is.
func (r *request) failsOn(err error) bool {
	_, isPermanent := errors.AsType[permanent](err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if isPermanent && r.failure == nil {
		r.failure = err
		wait.Nudge(r.news)
	}
	return isPermanent
}

func (r *request) report(ctx context.Context, patience time.Duration) (result protocol.TransferResult, failure error) {
	select {
	case <-r.news:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for number, s := range r.expected {
		result.Progress = append(result.Progress, protocol.StreamProgress{Stream: number, Bytes: s.position.Load(), Files: int(s.placed.Load())})
		if trouble := s.trouble.Load(); trouble != nil {
			result.Trouble = *trouble
		}
	}
	return result, r.failure
}
