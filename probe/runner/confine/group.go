//go:build linux

package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/probe/measure"
)

const (
	uniqueLetters = 10
	// A cgroup's share of a contended CPU is this much at first, on v1 and on v2.
	defaultShares, mostShares = 1024, 262144
	defaultWeight, mostWeight = 100, 10000
)

// Group is a job's processes on one node. The probe and the shim each hold a copy.
type Group struct {
	Name    string
	Cgroups map[string]measure.Cgroup
	// CPUs are logical processors of the machine.
	CPUs   []int
	Memory cluster.Bytes
	// Shim is the ancestor of all of the processes. It is set only while that process is known to live.
	Shim int `json:"-"`
}

// Create makes the cgroups and sets their limits.
func (g Group) Create() error {
	for _, cgroup := range g.Cgroups {
		if err := os.Mkdir(cgroup.Dir, 0o755); err != nil && !errors.Is(err, os.ErrExist) { // Controllers may share one.
			return err
		}
	}
	return g.Limit()
}

// Limit sets the limits on CPUs and memory.
func (g Group) Limit() error { return cmp.Or(g.limitCPUs(), g.limitMemory()) }

func (g Group) limitCPUs() error {
	cgroup, enforced := g.Cgroups[cpuset]
	if !enforced {
		return nil
	}
	if !cgroup.Unified {
		if err := write(cgroup.Dir, "cpuset.mems", measure.Cgroup{Dir: filepath.Dir(cgroup.Dir)}.Read("cpuset.mems")); err != nil {
			return err
		}
	}
	return write(cgroup.Dir, "cpuset.cpus", List(g.CPUs))
}

func (g Group) limitMemory() error {
	cgroup, enforced := g.Cgroups[memory]
	if !enforced || g.Memory <= 0 {
		return nil
	}
	limit := strconv.FormatInt(int64(g.Memory), 10)
	// A kernel that does not account for swap lacks the second file.
	if cgroup.Unified {
		return cmp.Or(write(cgroup.Dir, "memory.max", limit), unlessMissing(write(cgroup.Dir, "memory.swap.max", "0")))
	}
	return cmp.Or(write(cgroup.Dir, "memory.limit_in_bytes", limit), unlessMissing(write(cgroup.Dir, "memory.memsw.limit_in_bytes", limit)))
}

// OutOfMemory reports whether the kernel has killed one of the processes for want of memory.
func (g Group) OutOfMemory() bool {
	cgroup, enforced := g.Cgroups[memory]
	return enforced && cgroup.OutOfMemory()
}

// SetWeight gives the group a multiple of the usual share of a contended CPU.
func (g Group) SetWeight(factor int) error {
	cgroup, enforced := g.Cgroups[cpu]
	switch {
	case !enforced:
		return errors.New("this probe cannot use the cpu controller")
	case cgroup.Unified:
		return write(cgroup.Dir, "cpu.weight", strconv.Itoa(min(factor*defaultWeight, mostWeight)))
	}
	return write(cgroup.Dir, "cpu.shares", strconv.Itoa(min(factor*defaultShares, mostShares)))
}

// Start starts a command that is in the group, and on these CPUs, from its first instruction.
// The group must not be frozen, and the command must have a SysProcAttr.
func (g Group) Start(command *exec.Cmd, cpus []int) error {
	command.Env = append(command.Env, g.mark())
	if cgroup, found := g.Cgroups[freezer]; found {
		dir, err := os.Open(cgroup.Dir)
		if err != nil {
			return err
		}
		defer dir.Close()
		command.SysProcAttr.UseCgroupFD, command.SysProcAttr.CgroupFD = true, int(dir.Fd())
	}
	// A child takes its v1 cgroups and its affinity from the thread that forks it.
	return OnOwnThread(func() error {
		for _, cgroup := range g.Cgroups {
			if !cgroup.Unified {
				if err := write(cgroup.Dir, "tasks", "0"); err != nil {
					return err
				}
			}
		}
		var affinity unix.CPUSet
		for _, cpu := range cpus {
			affinity.Set(cpu)
		}
		if err := unix.SchedSetaffinity(0, &affinity); err != nil {
			return fmt.Errorf("pinning to processors %s: %w", List(cpus), err)
		}
		return command.Start()
	})
}

// OnOwnThread runs work on a thread that ends with it, so that whatever it changes about the thread goes too.
// The caller's main goroutine must be locked to its thread, which cannot end.
func OnOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

// List writes numbers as the kernel and taskset read them.
func List(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

func numbers(text string) (all []int) {
	for word := range strings.FieldsSeq(text) {
		if number, err := strconv.Atoi(word); err == nil && number > 0 {
			all = append(all, number)
		}
	}
	return all
}

// write goes round package os, whose files cost several more system calls, since switching jobs is in a hurry.
func write(dir, name, text string) error {
	path := filepath.Join(dir, name)
	file, err := unix.Open(path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(file, []byte(text))
		_ = unix.Close(file)
	}
	if err != nil {
		return &os.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
