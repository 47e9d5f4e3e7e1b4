package state

import (
	"context"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/server/store"
)

const commitPatience = 10 * time.Second

// committer writes in the order asked, and puts all that is waiting into one transaction.
type committer struct {
	store *store.Store
	epoch int64
	wake  chan struct{}

	mu      sync.Mutex
	waiting *group
	stopped bool
}

// group is the writes of one transaction.
type group struct {
	writes []store.Write
	done   chan struct{}
	err    error
}

func newCommitter(database *store.Store, epoch int64) *committer {
	return &committer{store: database, epoch: epoch, wake: make(chan struct{}, 1)}
}

// submit never blocks, so it may be called under a lock to fix the order.
// The function returned waits until the writes are durable. After an error they may or may not be.
func (c *committer) submit(writes ...store.Write) (wait func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return func() error { return store.Unavailable(context.Canceled) }
	}
	if c.waiting == nil {
		c.waiting = &group{done: make(chan struct{})}
	}
	g := c.waiting
	g.writes = append(g.writes, writes...)
	nudge(c.wake)
	return func() error {
		<-g.done
		return g.err
	}
}

func (c *committer) run(ctx context.Context) {
	for stopped := false; !stopped; {
		select {
		case <-c.wake:
		case <-ctx.Done():
			stopped = true
		}
		c.mu.Lock()
		g := c.waiting
		c.waiting, c.stopped = nil, stopped
		c.mu.Unlock()
		if g != nil {
			g.err = c.commit(g.writes)
			close(g.done)
		}
	}
}

func (c *committer) commit(writes []store.Write) error {
	if len(writes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitPatience)
	defer cancel()
	return store.Unavailable(c.store.Commit(ctx, c.epoch, writes...))
}
