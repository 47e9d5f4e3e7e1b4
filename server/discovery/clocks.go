package discovery

import (
	"sync"
	"time"
)

const (
	// maxDrift is the most that two monotonic clocks are taken to part, as a share of the time passed.
	maxDrift = 2e-4
	// restartGap is a change of offset that no delay explains: the agent has a new clock.
	restartGap = time.Second
)

var clockZero = time.Now()

// clocks relates each agent's monotonic clock to this process's. A task takes some
// time to arrive and never less than none, so the quickest one shows the offset best.
type clocks struct {
	mu    sync.Mutex
	known map[string]offset
}

type offset struct {
	value time.Duration
	at    time.Time
}

// offset learns from one task, and returns what turns the agent's times into this process's.
func (c *clocks) offset(agent string, sent time.Time, received time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	best := offset{value: sent.Sub(clockZero) - received, at: sent}
	if earlier, seen := c.known[agent]; seen && earlier.value-best.value < restartGap {
		best.value = max(best.value, earlier.value-time.Duration(maxDrift*float64(sent.Sub(earlier.at))))
	}
	if c.known == nil {
		c.known = map[string]offset{}
	}
	c.known[agent] = best
	return best.value
}
