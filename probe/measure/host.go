package measure

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/shirou/gopsutil/v3/common"
	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/load"
	"github.com/shirou/gopsutil/v3/mem"

	"github.com/huddle-sched/huddle/cluster"
)

// Host is the part of a machine that this process may use: gopsutil reports
// the whole machine, so CPU affinity and cgroup limits are applied here.
type Host struct {
	// Node has the host's resources, and no name.
	Node cluster.Node
	// Cores lists the logical processors of each physical core.
	Cores [][]int
	GPUs  []GPU

	// proc tells gopsutil where the kernel's files are.
	proc    context.Context
	threads map[string]bool
	// With a limit, usage is that of the limited cgroup rather than the machine's.
	cpuGroup, memoryGroup *Cgroup
	cpuCapacity           float64
}

// OpenHost inspects this machine.
func OpenHost() (*Host, error) {
	allowed, err := allowedCPUs()
	if err != nil {
		return nil, err
	}
	return openHost("/", allowed)
}

func openHost(root string, allowed []int) (*Host, error) {
	h := &Host{threads: map[string]bool{}, proc: context.WithValue(context.Background(), common.EnvKey,
		common.EnvMap{common.HostProcEnvKey: filepath.Join(root, "proc")})}
	memory, err := mem.VirtualMemoryWithContext(h.proc)
	if err != nil {
		return nil, fmt.Errorf("reading the host's memory: %w", err)
	}
	cores, topKHz := map[string]int{}, int64(0)
	for _, number := range allowed {
		thread := "cpu" + strconv.Itoa(number)
		dir := filepath.Join(root, "sys/devices/system/cpu", thread)
		h.threads[thread] = true
		siblings := cmp.Or(readText(dir, "topology/thread_siblings_list"), thread)
		if _, seen := cores[siblings]; !seen {
			cores[siblings], h.Cores = len(h.Cores), append(h.Cores, nil)
		}
		h.Cores[cores[siblings]] = append(h.Cores[cores[siblings]], number)
		topKHz = max(topKHz, readNumber(dir, "cpufreq/cpuinfo_max_freq"))
	}

	var level int
	h.cpuCapacity, level = tightest(findCgroups(root, "cpu"), float64(len(allowed)), Cgroup.cpuLimit)
	if accounts := findCgroups(root, "cpuacct"); level >= 0 && level < len(accounts) {
		h.cpuGroup = &accounts[level]
	}
	memoryGroups := findCgroups(root, "memory")
	memoryLimit, level := tightest(memoryGroups, float64(memory.Total), Cgroup.memoryLimit)
	if level >= 0 {
		h.memoryGroup = &memoryGroups[level]
	}
	h.GPUs = findGPUs(root, os.LookupEnv)
	h.Node = cluster.Node{
		CPUs:   max(1, min(len(cores), int(h.cpuCapacity))),
		Memory: cluster.Bytes(memoryLimit) / cluster.MiB * cluster.MiB,
		GPUs:   len(h.GPUs),
		Arch:   runtime.GOARCH,
		CPUMHz: int(topKHz / 1000),
		Origin: cluster.Measured,
	}
	return h, nil
}

// busySeconds is a counter that rises by one each second while all of the host's CPUs are in use.
func (h *Host) busySeconds() float64 {
	if h.cpuGroup != nil {
		return h.cpuGroup.cpuTime().Seconds() / h.cpuCapacity
	}
	var busy float64
	threads, _ := cpu.TimesWithContext(h.proc, true)
	for _, t := range threads {
		if h.threads[t.CPU] {
			busy += t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		}
	}
	return busy / float64(len(h.threads))
}

func (h *Host) usedMemory() int64 {
	if h.memoryGroup != nil {
		return h.memoryGroup.memoryUsed()
	}
	memory, err := mem.VirtualMemoryWithContext(h.proc)
	if err != nil {
		return int64(h.Node.Memory) // Unknown is never free.
	}
	return int64(memory.Total - memory.Available)
}

func (h *Host) loadAverage() float64 {
	average, err := load.AvgWithContext(h.proc)
	if err != nil {
		return 0
	}
	return average.Load1
}
