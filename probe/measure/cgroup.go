package measure

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// cgroup is a directory in one cgroup hierarchy.
type cgroup struct {
	dir     string
	unified bool
}

// findCgroups returns this process's cgroup for a controller and those above it,
// nearest first. A machine may keep some controllers on v1 and others on v2.
func findCgroups(root, controller string) []cgroup {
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
		var chain []cgroup
		for ; ; below = filepath.Dir(below) {
			chain = append(chain, cgroup{filepath.Join(root, mount.MountPoint, below), unified})
			if below == "." {
				return chain
			}
		}
	}
	return nil
}

// tightest returns the least limit under ceiling in a chain, and how many levels up it is set.
func tightest(chain []cgroup, ceiling float64, limitOf func(cgroup) float64) (limit float64, level int) {
	limit, level = ceiling, -1
	for i, group := range chain {
		if value := limitOf(group); value > 0 && value < limit {
			limit, level = value, i
		}
	}
	return limit, level
}

// cpuLimit is the quota in processors, or zero.
func (c cgroup) cpuLimit() float64 {
	quota, period := readText(c.dir, "cpu.cfs_quota_us"), readText(c.dir, "cpu.cfs_period_us")
	if c.unified {
		quota, period, _ = strings.Cut(readText(c.dir, "cpu.max"), " ")
	}
	return float64(toNumber(quota)) / float64(max(toNumber(period), 1))
}

func (c cgroup) cpuTime() time.Duration {
	if c.unified {
		return time.Duration(readKeyed("usage_usec", c.dir, "cpu.stat")) * time.Microsecond
	}
	return time.Duration(readNumber(c.dir, "cpuacct.usage"))
}

// memoryLimit is in bytes, or zero.
func (c cgroup) memoryLimit() float64 {
	if c.unified {
		return float64(readNumber(c.dir, "memory.max"))
	}
	return float64(readNumber(c.dir, "memory.limit_in_bytes"))
}

// memoryUsed leaves out the cache that the kernel would drop first.
func (c cgroup) memoryUsed() int64 {
	if c.unified {
		return max(0, readNumber(c.dir, "memory.current")-readKeyed("inactive_file", c.dir, "memory.stat"))
	}
	return max(0, readNumber(c.dir, "memory.usage_in_bytes")-readKeyed("total_inactive_file", c.dir, "memory.stat"))
}
