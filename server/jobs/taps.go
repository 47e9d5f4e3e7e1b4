package jobs

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// window is how far a stream's writers may run ahead of its attached reader.
	window = 16 << 20
	// longPoll is how long a call waits for room, or for data, before it answers that nothing happened.
	longPoll = 5 * time.Second
	// absence is how long an attached reader may be away before output is dropped without it.
	absence = time.Minute
	// idleTap is how long an unused tap is kept.
	idleTap = 5 * time.Minute
)

// tap is where the writers and readers of a stream meet. The stream itself is in the database.
type tap struct {
	// appending is held while a chunk takes the next position.
	appending sync.Mutex

	mu sync.Mutex
	// read is the attached reader's position. It counts while one is attached, and until heldUntil.
	read      int64
	attached  int
	heldUntil time.Time
	moved     chan struct{}

	// users and usedAt are guarded by the lock of all taps.
	users  int
	usedAt time.Time
}

type taps struct {
	mu      sync.Mutex
	all     map[store.Stream]*tap
	sweptAt time.Time
}

// open returns a stream's tap, until done is called. held says that a reader is to be waited for.
func (ts *taps) open(stream store.Stream, held bool) (t *tap, done func()) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.all == nil {
		ts.all = map[store.Stream]*tap{}
	}
	if t = ts.all[stream]; t == nil {
		t = &tap{moved: make(chan struct{})}
		if ts.all[stream] = t; held {
			t.heldUntil = time.Now().Add(absence)
		}
	}
	t.users++
	return t, func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		t.users, t.usedAt = t.users-1, time.Now()
	}
}

func (ts *taps) sweep() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if time.Since(ts.sweptAt) < absence {
		return
	}
	ts.sweptAt = time.Now()
	for stream, t := range ts.all {
		if t.users == 0 && time.Since(t.usedAt) > idleTap {
			delete(ts.all, stream)
		}
	}
}

// attach makes the writers wait for the caller, until a while after detach.
func (t *tap) attach() (detach func()) {
	t.update(func() { t.attached++ })
	return func() { t.update(func() { t.attached, t.heldUntil = t.attached-1, time.Now().Add(absence) }) }
}

func (t *tap) readUpTo(position int64) {
	if read, _ := t.position(); read != position {
		t.update(func() { t.read = position })
	}
}

// update makes a change, and wakes all who wait.
func (t *tap) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.moved)
	t.moved = make(chan struct{})
}

// position returns the attached reader's, which is the very end if there is none, and a channel that closes on any change.
func (t *tap) position() (read int64, moved <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.attached == 0 && time.Now().After(t.heldUntil) {
		return math.MaxInt64, t.moved
	}
	return t.read, t.moved
}

// awaitRoom reports whether, within a long poll, a stream that ends at end may grow.
func (t *tap) awaitRoom(ctx context.Context, end int64) bool {
	ctx, cancel := context.WithTimeout(ctx, longPoll)
	defer cancel()
	for {
		read, moved := t.position()
		if end-window < read {
			return true
		}
		if !wait.ForSignal(ctx, longPoll, moved) {
			return false
		}
	}
}
