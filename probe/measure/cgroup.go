package measure

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// Cgroup is a directory in one cgroup hierarchy.
type Cgroup struct {
	Dir     string
	Unified bool
}

// OwnCgroup returns this process's cgroup for a controller: on v1 if it is mounted there, and otherwise on v2.
func OwnCgroup(controller string) (own Cgroup, found bool) {
	if chain := findCgroups("/", controller); chain != nil {
		return chain[0], true
	}
	return own, false
}

// findCgroups returns this process's cgroup for a controller and those above it,
// nearest first. A machine may keep some controllers on v1 and others on v2.
func findCgroups(root, controller string) []Cgroup {
	proc, err := procfs.NewFS(filepath.Join(root, "proc"))
	if err != nil {
		return nil
	}
	self, err := proc.Self()
	if err != nil {
		return nil
	}
	memberships, _ := self.Cgroups()
	mounts, _ := self.MountInfo()
	index := slices.IndexFunc(memberships, func(c procfs.Cgroup) bool { return slices.Contains(c.Controllers, controller) })
	unified := index < 0
	if unified {
		index = slices.IndexFunc(memberships, func(c procfs.Cgroup) bool { return c.HierarchyID == 0 })
	}
	if index < 0 {
		return nil
	}
	for _, mount := range slices.Backward(mounts) {
		_, hasController := mount.SuperOptions[controller]
		holds := (unified && mount.FSType == "cgroup2") || (!unified && mount.FSType == "cgroup" && hasController)
		// A container mounts only its own part of the hierarchy.
		below, err := filepath.Rel(mount.Root, memberships[index].Path)
		if !holds || err != nil || !filepath.IsLocal(below) {
			continue
		}
		var chain []Cgroup
		for ; ; below = filepath.Dir(below) {
			chain = append(chain, Cgroup{filepath.Join(root, mount.MountPoint, below), unified})
			if below == "." {
				return chain
			}
		}
	}
	return nil
}

// tightest returns the least limit under ceiling in a chain, and how many levels up it is set.
func tightest(chain []Cgroup, ceiling float64, limitOf func(Cgroup) float64) (limit float64, level int) {
	limit, level = ceiling, -1
	for i, group := range chain {
		if value := limitOf(group); value > 0 && value < limit {
			limit, level = value, i
		}
	}
	return limit, level
}

// cpuLimit is the quota in processors, or zero.
func (c Cgroup) cpuLimit() float64 {
	quota, period := readText(c.Dir, "cpu.cfs_quota_us"), readText(c.Dir, "cpu.cfs_period_us")
	if c.Unified {
		quota, period, _ = strings.Cut(readText(c.Dir, "cpu.max"), " ")
	}
	return float64(toNumber(quota)) / float64(max(toNumber(period), 1))
}

func (c Cgroup) cpuTime() time.Duration {
	if c.Unified {
		return time.Duration(readKeyed("usage_usec", c.Dir, "cpu.stat")) * time.Microsecond
	}
	return time.Duration(readNumber(c.Dir, "cpuacct.usage"))
}

// memoryLimit is in bytes, or zero.
func (c Cgroup) memoryLimit() float64 {
	if c.Unified {
		return float64(readNumber(c.Dir, "memory.max"))
	}
	return float64(readNumber(c.Dir, "memory.limit_in_bytes"))
}

// memoryUsed leaves out the cache that the kernel would drop first.
func (c Cgroup) memoryUsed() int64 {
	if c.Unified {
		return max(0, readNumber(c.Dir, "memory.current")-readKeyed("inactive_file", c.Dir, "memory.stat"))
	}
	return max(0, readNumber(c.Dir, "memory.usage_in_bytes")-readKeyed("total_inactive_file", c.Dir, "memory.stat"))
}

// OutOfMemory reports whether the kernel has killed a process of the cgroup for want of memory.
func (c Cgroup) OutOfMemory() bool {
	if c.Unified {
		return readKeyed("oom_kill", c.Dir, "memory.events") > 0
	}
	return readKeyed("oom_kill", c.Dir, "memory.oom_control") > 0
}

// Read returns the text of one of the cgroup's files, or nothing if it has no such file.
func (c Cgroup) Read(file string) string { return readText(c.Dir, file) }
