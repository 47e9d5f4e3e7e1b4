//go:build linux

package e2e

import (
	"strconv"
	"testing"

	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

func TestNodeOffersOnlyWhatItsProbeMayUse(t *testing.T) {
	const (
		limited, pinned, free = "n0", "n1", "n2"
		// Even a busy machine can spare this quota, and measured against the whole machine it would be almost nothing.
		quota        = 0.1
		memory, held = 512 * cluster.MiB, 64 * cluster.MiB
	)
	s := serve(t, up(t, lab.Config{Racks: []int{3}, Host: 20}, "taskset"))
	_, err := s.API.SetProbeMode(t.Context(), client.ProbePaused)
	must(t, err)
	must(t, s.Limit(limited, quota, memory))
	must(t, s.StartProbe(limited, "./huddle", "probe"))
	must(t, s.StartProbe(pinned, "taskset", "--cpu-list", firstAllowedCPU(t), "./huddle", "probe"))
	must(t, s.StartProbe(free, "./huddle", "probe"))

	machine, err := mem.VirtualMemory()
	must(t, err)
	whole := awaitNode(t, s, free, "alive", isAlive)
	if whole.Memory <= memory || whole.Memory > cluster.Bytes(machine.Total) {
		t.Errorf("with no limit, a node offers %v of the machine's %v", whole.Memory, cluster.Bytes(machine.Total))
	}
	if node := awaitNode(t, s, pinned, "alive", isAlive); node.CPUs != 1 || node.Memory != whole.Memory {
		t.Errorf("under taskset, want 1 CPU and %v, got %d and %v", whole.Memory, node.CPUs, node.Memory)
	}
	idle := awaitNode(t, s, limited, "idle", func(node client.Node) bool { return node.Usage != nil && node.Usage.BusyCPUs < 0.5 })
	if idle.CPUs != 1 || idle.Memory != memory || idle.Usage.UsedMemory >= held {
		t.Errorf("in a cgroup, want 1 CPU and %v with little used, got %d and %v with %v used", memory, idle.CPUs, idle.Memory, idle.Usage.UsedMemory)
	}

	must(t, s.HoldMemory(limited, held))
	must(t, s.Spin(limited))
	awaitNode(t, s, limited, "busy and holding memory", func(node client.Node) bool {
		return node.Usage.BusyCPUs > 0.75 && node.Usage.UsedMemory > held && node.Usage.UsedMemory < memory
	})
}

func firstAllowedCPU(t *testing.T) string {
	var allowed unix.CPUSet
	must(t, unix.SchedGetaffinity(0, &allowed))
	cpu := 0
	for !allowed.IsSet(cpu) {
		cpu++
	}
	return strconv.Itoa(cpu)
}
