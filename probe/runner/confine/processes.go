//go:build linux

package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/probe/measure"
)

const (
	killInterval = 5 * time.Millisecond
	// A cgroup stays busy for a moment after its last thread has ended.
	removePatience = 2 * time.Second
)

// mark is in the processes' environment. With no cgroup and no shim, it is all that tells them from others.
func (g Group) mark() string { return "HUDDLE_GROUP=" + g.Name }

// Processes returns the ids of the group's processes.
func (g Group) Processes() (ids []int) {
	cgroup, found := g.Cgroups[freezer]
	if !found && g.Shim != 0 {
		return Descendants(g.Shim)
	}
	if !found {
		if cgroup, found = g.Cgroups[cpu]; !found {
			return g.marked()
		}
	}
	for _, dir := range subtree(cgroup.Dir) {
		ids = append(ids, numbers(measure.Cgroup{Dir: dir}.Read("cgroup.procs"))...)
	}
	return ids
}

// Descendants returns a process's children, theirs, and so on, parents first.
func Descendants(ancestor int) (ids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", ancestor))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range numbers(string(children)) {
			ids = append(append(ids, child), Descendants(child)...)
		}
	}
	return ids
}

func (g Group) marked() (ids []int) {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if env, _ := process.Environ(); slices.Contains(env, g.mark()) {
			ids = append(append(ids, process.PID), Descendants(process.PID)...)
		}
	}
	return ids
}

// Signal sends a signal to every process, and returns whether there was any.
func (g Group) Signal(signal unix.Signal) bool {
	ids := g.Processes()
	for _, id := range ids {
		_ = unix.Kill(id, signal) // It may just have ended.
	}
	return len(ids) > 0
}

// Kill sends SIGKILL to every process, and returns whether there was any.
func (g Group) Kill() bool {
	if cgroup, found := g.Cgroups[freezer]; found {
		_ = write(cgroup.Dir, "cgroup.kill", "1") // No fork outruns this, but it needs Linux 5.14.
	}
	return g.Signal(unix.SIGKILL)
}

// Freeze starts to stop the processes.
func (g Group) Freeze() { g.setFrozen("1", unix.SIGSTOP) }

// Thaw lets the processes run.
func (g Group) Thaw() { g.setFrozen("0", unix.SIGCONT) }

func (g Group) setFrozen(state string, signal unix.Signal) {
	if cgroup, found := g.Cgroups[freezer]; found {
		_ = write(cgroup.Dir, "cgroup.freeze", state) // The cgroup goes when the job ends.
	} else {
		g.Signal(signal)
	}
}

// Frozen reports whether every process has stopped.
func (g Group) Frozen() bool {
	if cgroup, found := g.Cgroups[freezer]; found {
		return strings.Contains(cgroup.Read("cgroup.events"), "frozen 1")
	}
	return !slices.ContainsFunc(g.Processes(), func(id int) bool {
		process, err := procfs.NewProc(id)
		if err != nil {
			return false
		}
		stat, err := process.Stat()
		return err == nil && stat.State != "T" && stat.State != "Z"
	})
}

// Remove kills what is left of a group whose shim is done or gone, waits for that, and removes the cgroups.
func (g Group) Remove() {
	for g.Shim = 0; g.Kill(); {
		time.Sleep(killInterval)
	}
	g.RemoveCgroups()
}

// RemoveCgroups removes the cgroups of a group that has no processes.
func (g Group) RemoveCgroups() {
	for _, cgroup := range g.Cgroups {
		for _, dir := range slices.Backward(subtree(cgroup.Dir)) {
			removeCgroup(dir)
		}
	}
}

func removeCgroup(dir string) {
	for deadline := time.Now().Add(removePatience); errors.Is(unix.Rmdir(dir), unix.EBUSY) && time.Now().Before(deadline); {
		time.Sleep(killInterval)
	}
}

// subtree lists a cgroup and those that the job has made in it, parents first.
func subtree(root string) (dirs []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}
