package probe

import "github.com/huddle-sched/huddle/probe/runner"

// BufferConfig describes the pool that the probe shares with jobs that use package transport.
type BufferConfig struct{}

// bufferHook is called once, by startJobs. It returns nil if there is no pool.
func (a *agent) bufferHook() runner.Hook { return nil }
