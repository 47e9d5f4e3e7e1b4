package protocol

import (
	"context"
	"errors"
	"sync"
)

// ErrGone means that the probe's connection ended before it answered.
var ErrGone = errors.New("the probe is gone")

// Caller hands tasks to one probe and matches its results to them.
type Caller struct {
	write func(Task) error
	gone  chan struct{}

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan Result
}

// NewCaller returns a Caller that sends tasks with write, which must be safe for concurrent use.
func NewCaller(write func(Task) error) *Caller {
	return &Caller{write: write, gone: make(chan struct{}), waiting: map[uint64]chan Result{}}
}

// Call sends a task and waits for its result.
func (c *Caller) Call(ctx context.Context, task Task) (Result, error) {
	answer := make(chan Result, 1)
	c.mu.Lock()
	c.lastID++
	task.ID = c.lastID
	c.waiting[task.ID] = answer
	c.mu.Unlock()
	defer c.take(task.ID)

	if err := c.write(task); err != nil {
		return Result{}, err
	}
	select {
	case result := <-answer:
		return result, nil
	case <-c.gone:
		return Result{}, ErrGone
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

// Serve passes on each result that read returns, until it fails.
func (c *Caller) Serve(read func(*Result) error) error {
	defer close(c.gone)
	for {
		var result Result
		if err := read(&result); err != nil {
			return err
		}
		if answer := c.take(result.ID); answer != nil {
			answer <- result
		}
	}
}

func (c *Caller) take(id uint64) chan Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}
