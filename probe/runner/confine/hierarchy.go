//go:build linux

// Package confine keeps a job's processes together: in cgroups where it may make them, and otherwise by their descent.
package confine

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/probe/measure"
)

// The controllers that jobs use. Freezing is a part of every v2 cgroup, so no v1 hierarchy answers to that name.
const (
	cpu     = "cpu"
	cpuset  = "cpuset"
	memory  = "memory"
	freezer = "cgroup2"
)

// probeLeaf is where a probe moves on v2, in which a cgroup that holds processes cannot hand controllers to its children.
const probeLeaf = "huddle-probe"

// Hierarchy has, for each controller that this process can use, the cgroup under which its jobs go.
type Hierarchy map[string]measure.Cgroup

// Discover finds out by trying what this process can do with cgroups.
func Discover() Hierarchy {
	h := Hierarchy{}
	var delegated []string
	if own, found := measure.OwnCgroup(freezer); found {
		if filepath.Base(own.Dir) == probeLeaf {
			own.Dir = filepath.Dir(own.Dir)
		}
		if usable(own) {
			h[freezer], delegated = own, delegate(own)
		}
	}
	for _, controller := range []string{cpu, cpuset, memory} {
		if slices.Contains(delegated, controller) {
			h[controller] = h[freezer]
		} else if own, found := measure.OwnCgroup(controller); found && !own.Unified && usable(own) {
			h[controller] = own
		}
	}
	return h
}

// usable makes a cgroup under parent. On v2 it must also take a process at birth, which old kernels and some containers refuse.
func usable(parent measure.Cgroup) bool {
	trial := filepath.Join(parent.Dir, "huddle-trial-"+rand.Text())
	if os.Mkdir(trial, 0o755) != nil {
		return false
	}
	defer removeCgroup(trial)
	if !parent.Unified {
		return true
	}
	dir, err := os.Open(trial)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = syscall.ForkExec(filepath.Join(trial, "absent"), nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(dir.Fd())}})
	return errors.Is(err, syscall.ENOENT)
}

// delegate hands to the children of a v2 cgroup what controllers it can, and returns all that they have.
func delegate(own measure.Cgroup) []string {
	offered := slices.DeleteFunc(strings.Fields(own.Read("cgroup.controllers")), func(name string) bool {
		return name != cpu && name != cpuset && name != memory
	})
	isRoot := own.Read("cgroup.type") == ""
	if leaf := filepath.Join(own.Dir, probeLeaf); len(offered) > 0 && !isRoot && slices.Equal(numbers(own.Read("cgroup.procs")), []int{os.Getpid()}) {
		_ = os.Mkdir(leaf, 0o755) // An earlier probe may have left it.
		_ = write(leaf, "cgroup.procs", "0")
	}
	// Beside other processes the kernel would take cpu, and then allow only threads in the children.
	if isRoot || own.Read("cgroup.procs") == "" {
		for _, controller := range offered {
			_ = write(own.Dir, "cgroup.subtree_control", "+"+controller) // The file tells what came of it.
		}
	}
	return strings.Fields(own.Read("cgroup.subtree_control"))
}

// Enforces names what jobs are held to.
func (h Hierarchy) Enforces() []string {
	var names []string
	for controller, name := range map[string]string{cpuset: "cpus", cpu: "cpu-weight", memory: "memory", freezer: "freezer"} {
		if _, usable := h[controller]; usable {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Plan describes a new group. Its name is made unique on the machine. No memory means no limit.
func (h Hierarchy) Plan(name string, cpus []int, limit cluster.Bytes) Group {
	g := Group{Name: "huddle-" + name + "-" + rand.Text()[:uniqueLetters], Cgroups: maps.Clone(h), CPUs: cpus, Memory: limit}
	for controller, parent := range h {
		g.Cgroups[controller] = measure.Cgroup{Dir: filepath.Join(parent.Dir, g.Name), Unified: parent.Unified}
	}
	return g
}
