// Package runner is a node's side of running jobs: it obeys the server's orders, and reports what became of them.
package runner

import (
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// Hook lets the node's buffer pool follow the jobs and their turns.
// It is told of every job, so it must return at once for those that do not use the transport.
// Calls for different launches may come at the same time.
type Hook interface {
	// Join returns variables for the ranks. It is called before they start, and again, with no Env, when a restarted probe adopts them.
	Join(launch string, spec protocol.Spec, uid, gid int) (env []string, err error)
	// BeforeFreeze may hold up the end of a turn until the deadline.
	BeforeFreeze(launch string, deadline time.Time)
	// UsesBuffers says whether the next job must wait until this one is frozen.
	UsesBuffers(launch string) bool
	// Frozen follows for such a job once the kernel has confirmed the freeze, and is left out if that takes too long.
	Frozen(launch string)
	// BeforeThaw follows every BeforeFreeze, unless the job ends first.
	BeforeThaw(launch string)
	// Leave follows each Join that succeeded, once no process of the job is left. A note is added to the job's standard error.
	Leave(launch string) (note string)
}
