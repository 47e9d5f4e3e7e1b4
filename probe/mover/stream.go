//go:build linux

package mover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
	// connectPatience is how long Expect waits for connections; any that take longer hold up only their own stream.
	connectPatience = time.Second
)

// stream is the receiving end of one pair's files.
type stream struct {
	*request
	mover  *Mover
	number int
	files  []protocol.File
	// targets are the files, shortest first.
	targets   []*target
	overwrite bool
	from      atomic.Pointer[protocol.Peer]

	// limit is how far the sender may go. started is closed by the first turn, and granted tells of each change.
	limit            atomic.Int64
	started, granted chan struct{}
	start            func()
	// awaited is the position at which the stream's next turn is over.
	awaited atomic.Int64

	position, placed atomic.Int64
	trouble          atomic.Pointer[string]
	halt             context.CancelFunc
	ended            chan struct{}
}

// expect starts the streams that are new, or whose files have changed.
func (m *Mover) expect(r *request, expect protocol.Expect) error {
	r.preparing.Lock()
	defer r.preparing.Unlock()
	connected := make(chan struct{}, len(expect.Streams))
	for _, expected := range expect.Streams {
		if old := r.expected[expected.Stream]; old != nil && slices.Equal(old.files, expected.Files) {
			old.from.Store(&expected.From)
			connected <- struct{}{}
			continue
		} else if old != nil {
			old.halt()
			<-old.ended
		}
		s := m.newStream(r, expected, expect.Overwrite)
		wants, err := s.survey()
		if err != nil {
			return err
		}
		var ctx context.Context
		ctx, s.halt = context.WithCancel(r.ctx)
		r.mu.Lock()
		r.expected[s.number] = s
		r.mu.Unlock()
		go s.run(ctx, wants, expect.Connect, sync.OnceFunc(func() { connected <- struct{}{} }))
	}
	for waiting, timeout := len(expect.Streams), time.After(connectPatience); expect.Connect && waiting > 0; waiting-- {
		select {
		case <-connected:
		case <-timeout:
			return nil
		}
	}
	return nil
}

func (m *Mover) newStream(r *request, expected protocol.ExpectedStream, overwrite bool) *stream {
	s := &stream{request: r, mover: m, number: expected.Stream, files: expected.Files, overwrite: overwrite,
		started: make(chan struct{}), granted: make(chan struct{}, 1), ended: make(chan struct{})}
	s.start = sync.OnceFunc(func() { close(s.started) })
	s.from.Store(&expected.From)
	for i, file := range expected.Files {
		s.targets = append(s.targets, &target{File: file, want: want{Index: i}})
	}
	slices.SortStableFunc(s.targets, func(a, b *target) int { return cmp.Compare(a.Size, b.Size) })
	for i := 1; i < len(s.targets); i++ {
		s.targets[i].At = s.targets[i-1].At + s.targets[i-1].Size
	}
	return s
}

// survey finds how much there is of each file that is not yet in place.
func (s *stream) survey() (lacking []*target, err error) {
	for _, target := range s.targets {
		if target.isPlaced {
			continue
		}
		if err := s.inspect(target, s.overwrite); err != nil {
			return nil, err
		}
		lacking = append(lacking, target)
	}
	return lacking, nil
}

// run fetches until every file is in place, or there is no point.
func (s *stream) run(ctx context.Context, lacking []*target, connectNow bool, connected func()) {
	defer close(s.ended)
	defer wait.Nudge(s.news)
	if !connectNow && !s.awaitStart(ctx) {
		return
	}
	for pause := time.Duration(0); len(lacking) > 0; pause = min(max(firstRetry, 2*pause), longestRetry) {
		err := s.fetch(ctx, lacking, connected)
		if connected(); s.failsOn(err) {
			return
		} else if err != nil {
			s.trouble.Store(new(fmt.Sprintf("the stream from %s: %v", s.from.Load().Address, err)))
			if !wait.For(ctx, pause) {
				return
			}
		}
		if lacking, err = s.survey(); s.failsOn(err) {
			return
		}
	}
	s.trouble.Store(nil)
}

func (s *stream) awaitStart(ctx context.Context) bool {
	select {
	case <-s.started:
		return true
	case <-ctx.Done():
		return false
	}
}

// grant sets how far the sender may go.
func (s *stream) grant(limit int64) {
	if s.limit.Swap(limit) != limit {
		wait.Nudge(s.granted)
	}
}

// reach notes how far the stream has come.
func (s *stream) reach(position int64) {
	if s.position.Store(position); position >= min(s.awaited.Load(), s.limit.Load()) {
		s.mover.turns.reached(s)
	}
}

func (s *stream) discard() {
	for _, target := range s.targets {
		if !target.isPlaced {
			s.removePartial(target)
		}
	}
}
