//go:build linux

package runner

import (
	"errors"
	"fmt"
	"os"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

// conclude returns the final status of a launch with no shim. If that left none, the job failed for the cause given.
func (l *launch) conclude(cause error) protocol.Status {
	if l.folder == "" {
		return l.sweep(cause)
	}
	status, found := l.folder.Result()
	if !found {
		status = l.sweep(cause)
	}
	l.releaseCores()
	if note := l.leaveHook(); note != "" {
		writer := l.folder.Output().Writer()
		_ = writer.Append(protocol.Frame{Rank: protocol.NoRank, Stderr: true, Data: fmt.Appendln(nil, note)}.Append(nil)) // It is only a remark.
		writer.Close()
	}
	_, status.Output = l.folder.Output().Bounds()
	return status
}

// sweep does for a shim that is gone what it would have done at its end.
func (l *launch) sweep(cause error) protocol.Status {
	status := l.currentStatus()
	shim.Blame(&status, cause)
	status.Phase, status.Daemons = protocol.Ended, nil
	if l.record.Group.Name == "" {
		return status
	}
	l.record.Group.Remove()
	err := errors.Join(os.RemoveAll(l.record.Scratch()), l.folder.SaveResult(status), l.folder.Output().Mend(func(segment []byte) int {
		_, whole, _ := protocol.SplitFrames(segment)
		return whole
	}))
	l.runner.Log.Warn("a job has no shim", "job", l.record.Spec.Job, "cause", errors.Join(cause, err), "log", l.folder.Complaints())
	return status
}

func (l *launch) releaseCores() {
	if l.holdsCores {
		l.runner.cores.release()
	}
}

func (l *launch) leaveHook() (note string) {
	if l.joined {
		return l.runner.Hook.Leave(l.id)
	}
	return ""
}
