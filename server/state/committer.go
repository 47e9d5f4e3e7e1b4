package state

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/wait"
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
	// owed go first in every transaction, until one has taken them.
	owed    []store.Write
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
func (c *committer) submit(writes ...store.Write) (durable func() error) {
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
	wait.Nudge(c.wake)
	return func() error {
		<-g.done
		return g.err
	}
}

// insist makes a write durable no later than any that is submitted after it. The write must bear repeating.
func (c *committer) insist(write store.Write) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.owed = append(c.owed, write)
	wait.Nudge(c.wake)
}

func (c *committer) run(ctx context.Context) {
	var retry <-chan time.Time
	for stopped := false; !stopped; {
		select {
		case <-c.wake:
		case <-retry:
		case <-ctx.Done():
			stopped = true
		}
		c.mu.Lock()
		g, owed := cmp.Or(c.waiting, &group{done: make(chan struct{})}), c.owed
		c.waiting, c.owed, c.stopped = nil, nil, stopped
		c.mu.Unlock()
		g.err = c.commit(slices.Concat(owed, g.writes))
		close(g.done)
		if retry = nil; g.err != nil && owed != nil {
			c.mu.Lock()
			c.owed, retry = append(owed, c.owed...), time.After(tick)
			c.mu.Unlock()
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
