// Package pool is the probe's half of the transport: it lends a fixed amount of buffer memory to a node's jobs.
//
// Each job has a file of its own, so that no job can map another's messages. The pool is the pages behind those files:
// windows say how many a job may fill, and a switch takes them back.
package pool

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/transport/internal/shared"
)

const (
	// BufferBytes is the size of one buffer.
	BufferBytes = shared.BufferBytes
	// DefaultBytes is the size of a pool that is given none.
	DefaultBytes = 16 << 20
	// maxWindow is the most buffers that a channel gets, and what one byte can grant.
	maxWindow = math.MaxUint8
	flushNap  = 20 * time.Microsecond
)

// Mode says which jobs share the pool.
type Mode string

const (
	// Switch shares the pool among the jobs that are running now. It is the default.
	Switch Mode = "switch"
	// Divide shares it among all jobs, running or frozen.
	Divide Mode = "divide"
)

// MarshalText writes the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(cmp.Or(m, Switch)), nil }

// UnmarshalText reads a mode's name.
func (m *Mode) UnmarshalText(text []byte) error {
	if *m = Mode(text); *m != Switch && *m != Divide {
		return fmt.Errorf("choose %s or %s", Switch, Divide)
	}
	return nil
}

// Pool is one node's buffers. Its methods are safe for concurrent use, and ignore launches that it does not know.
type Pool struct {
	buffers int
	mode    Mode

	mu   sync.Mutex
	jobs map[string]*job
}

// New returns a pool of so many bytes. It takes no memory until a job sends.
func New(bytes int, mode Mode) *Pool {
	return &Pool{buffers: cmp.Or(bytes, DefaultBytes) / BufferBytes, mode: mode, jobs: map[string]*job{}}
}

// Flush gives a job notice of its freeze. It waits, at most until the deadline, for the ranks to finish
// the packets that they are writing, and for those that are receiving to empty their rings.
func (p *Pool) Flush(launch string, deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := p.jobs[launch]
	if j == nil || p.mode == Divide {
		return
	}
	if j.swappedOut = true; j.memory == nil {
		return
	}
	j.memory.Halted.Store(true)
	for !j.isQuiet() && time.Now().Before(deadline) {
		shared.Nap(flushNap)
	}
}

// SwapOut follows Flush, and takes the job's buffers back. Those that hold unread bytes stay with it, as its backing store.
// Nothing is lost if the job in fact still runs, or if the probe dies at any point.
func (p *Pool) SwapOut(launch string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := p.jobs[launch]; j != nil && j.swappedOut && j.memory != nil {
		j.reclaim()
	}
}

// SwapIn gives a job its share of the pool, before it is thawed.
func (p *Pool) SwapIn(launch string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := p.jobs[launch]; j != nil {
		j.swappedOut = false
		p.share()
	}
}

// share gives equal parts of the pool to the jobs that are swapped in, and each job's channels equal parts of that.
func (p *Pool) share() {
	var sharers []*job
	for _, j := range p.jobs {
		if j.memory != nil && !j.swappedOut {
			sharers = append(sharers, j)
		}
	}
	for _, j := range sharers {
		window := p.window(len(sharers), j.layout)
		if window < int(j.memory.Buffers.Load()) {
			j.reclaim()
		}
		j.memory.Buffers.Store(uint32(window))
		j.memory.Halted.Store(false)
	}
}

// window is never zero, since such a job could not go on.
func (p *Pool) window(jobs int, layout shared.Layout) int {
	return min(max(p.buffers/jobs/max(layout.Channels(), 1), 1), maxWindow)
}

// Held returns the bytes of memory that a job has, counters and backing store included.
func (p *Pool) Held(launch string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := p.jobs[launch]; j != nil && j.memory != nil {
		return j.held()
	}
	return 0
}
