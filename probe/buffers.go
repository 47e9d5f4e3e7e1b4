package probe

import (
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/transport/pool"
)

// BufferConfig describes the pool that the probe shares with jobs that use package transport. The zero value has the defaults.
type BufferConfig struct {
	Size cluster.Bytes
	Mode pool.Mode
}
