package measure

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
)

// machine writes the kernel's files for 64 threads on 32 cores and 256 GiB, and returns their root.
func machine(t *testing.T, more map[string]string) string {
	t.Helper()
	files := map[string]string{"proc/meminfo": "MemTotal: 268435456 kB\nMemFree: 1 kB\nMemAvailable: 201326592 kB\n", "proc/1/cgroup": "", "proc/1/mountinfo": ""}
	files["proc/stat"] = "cpu 0 0 0 0 0 0 0 0 0 0\n"
	for thread := range 64 {
		files[fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", thread)] = fmt.Sprint(thread%32, ",", thread%32+32)
		files["proc/stat"] += fmt.Sprintf("cpu%d %d 0 0 500 0 0 0 0 0 0\n", thread, 100*thread)
	}
	maps.Copy(files, more)
	root := t.TempDir()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("1", filepath.Join(root, "proc/self")); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestAHostOffersWhatItsLimitsAllow(t *testing.T) {
	var all []int
	for thread := range 64 {
		all = append(all, thread)
	}
	for name, c := range map[string]struct {
		files        map[string]string
		allowed      []int
		cpus         int
		memory, used cluster.Bytes
		busySeconds  float64
	}{
		"no limits":                {nil, all, 32, 256 * cluster.GiB, 64 * cluster.GiB, 31.5},
		"three threads, two cores": {nil, []int{1, 2, 33}, 2, 256 * cluster.GiB, 64 * cluster.GiB, 12},
		"v2, limited above its own group": {map[string]string{
			"proc/1/cgroup":                      "0::/pod/probe\n",
			"proc/1/mountinfo":                   "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n",
			"sys/fs/cgroup/pod/probe/cpu.max":    "max 100000\n",
			"sys/fs/cgroup/pod/probe/memory.max": "max\n",
			"sys/fs/cgroup/pod/cpu.max":          "200000 100000\n",
			"sys/fs/cgroup/pod/cpu.stat":         "usage_usec 8000000\nuser_usec 1\n",
			"sys/fs/cgroup/pod/memory.max":       "3221225472\n",
			"sys/fs/cgroup/pod/memory.current":   "2147483648\n",
			"sys/fs/cgroup/pod/memory.stat":      "active_file 5\ninactive_file 1073741824\n",
		}, all, 2, 3 * cluster.GiB, cluster.GiB, 4},
		"v1 in a container, beside an empty v2": {map[string]string{
			"proc/1/cgroup": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n",
			"proc/1/mountinfo": "1 0 0:1 /docker/abc /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n" +
				"2 0 0:2 /docker/abc /cg/memory rw - cgroup cgroup rw,memory\n3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw\n",
			"cg/cpu/cpu.cfs_quota_us":         "250000\n",
			"cg/cpu/cpu.cfs_period_us":        "100000\n",
			"cg/cpu/cpuacct.usage":            "5000000000\n",
			"cg/memory/memory.limit_in_bytes": "3221225472\n",
			"cg/memory/memory.usage_in_bytes": "2147483648\n",
		}, all, 2, 3 * cluster.GiB, 2 * cluster.GiB, 2},
		"v1, unlimited": {map[string]string{
			"proc/1/cgroup":                   "4:memory:/\n2:cpu:/\n",
			"proc/1/mountinfo":                "1 0 0:1 / /cg/cpu rw - cgroup cgroup rw,cpu\n2 0 0:2 / /cg/memory rw - cgroup cgroup rw,memory\n",
			"cg/cpu/cpu.cfs_quota_us":         "-1\n",
			"cg/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, all, 32, 256 * cluster.GiB, 64 * cluster.GiB, 31.5},
	} {
		t.Run(name, func(t *testing.T) {
			host, err := openHost(machine(t, c.files), c.allowed)
			if err != nil {
				t.Fatal(err)
			}
			if host.Node.CPUs != c.cpus || host.Node.Memory != c.memory || host.usedMemory() != int64(c.used) || host.busySeconds() != c.busySeconds {
				t.Errorf("%d CPUs and %v, of which %v are used, busy for %v s", host.Node.CPUs, host.Node.Memory, cluster.Bytes(host.usedMemory()), host.busySeconds())
			}
		})
	}
}

func TestGPUsAreCountedFromTheirFiles(t *testing.T) {
	root := machine(t, map[string]string{"dev/nvidia0": "", "dev/nvidia1": "", "dev/nvidia12": "", "dev/nvidiactl": "", "dev/nvidia-uvm": "",
		"sys/class/kfd/kfd/topology/nodes/0/gpu_id": "0", "sys/class/kfd/kfd/topology/nodes/1/gpu_id": "4711"})
	for visible, want := range map[string]int{"unset": 4, "0,2": 3, "": 1, "0,-1,2": 2, "0,1,2,3,4": 4} {
		lookup := func(name string) (string, bool) { return visible, name == "CUDA_VISIBLE_DEVICES" && visible != "unset" }
		if got := len(findGPUs(root, lookup)); got != want {
			t.Errorf("with %q visible: %d, want %d", visible, got, want)
		}
	}
}

func TestTheDataNetworkIsChosenAndAFasterOneIsNamed(t *testing.T) {
	address := netip.MustParseAddr
	all := Interfaces{
		{Name: "lo", Address: address("127.0.0.1")},
		{Name: "eth0", Address: address("192.0.2.5"), Speed: 1000},
		{Name: "ib0", Address: address("198.51.100.5"), Speed: 100_000},
		{Name: "docker0", Address: address("203.0.113.1"), Speed: 10_000, Bridge: true},
	}
	for _, c := range []struct{ wanted, control, want string }{
		{"", "192.0.2.5", "192.0.2.5"}, {"ib0", "192.0.2.5", "198.51.100.5"}, {"198.51.100.0/24", "192.0.2.5", "198.51.100.5"},
		{"", "127.0.0.9", "127.0.0.9"}, {"lo", "127.0.0.9", "127.0.0.9"}, {"ib1", "192.0.2.5", "invalid IP"}, {"", "192.0.2.6", "invalid IP"},
	} {
		got, err := all.DataNetwork(c.wanted, address(c.control))
		if got.Address.String() != c.want || (err != nil && !strings.Contains(err.Error(), "ib0 (198.51.100.5)")) {
			t.Errorf("%+v gives %v, %v", c, got, err)
		}
	}
	if slow, fast := all.FasterThan(all[1]), all.FasterThan(all[2]); len(slow) != 1 || !strings.Contains(slow[0], "--data-network ib0") || len(fast) != 0 {
		t.Errorf("warnings: %q and %q", slow, fast)
	}
}
