//go:build linux

package confine

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/probe/measure"
)

// folder stands for a v2 cgroup, whose controllers a machine that has them on v1 cannot show.
func folder(t *testing.T, files map[string]string) measure.Cgroup {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, probeLeaf), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return measure.Cgroup{Dir: dir, Unified: true}
}

func TestControllersAreHandedDownOnlyWhereNoProcessIs(t *testing.T) {
	self := strconv.Itoa(os.Getpid())
	for name, c := range map[string]struct{ kind, processes, wantMove, wantControl string }{
		"the root":             {"", "1\n" + self, "", "+memory"},
		"alone in its cgroup":  {"domain", self, "0", ""},
		"already in its leaf":  {"domain", "", "", "+memory"},
		"beside other process": {"domain", "1\n" + self, "", ""},
	} {
		own := folder(t, map[string]string{"cgroup.controllers": "io memory pids", "cgroup.subtree_control": "",
			"cgroup.type": c.kind, "cgroup.procs": c.processes, probeLeaf + "/cgroup.procs": ""})
		delegate(own)
		if moved, control := own.Read(probeLeaf+"/cgroup.procs"), own.Read("cgroup.subtree_control"); moved != c.wantMove || control != c.wantControl {
			t.Errorf("%s: %q was moved, and %q handed down", name, moved, control)
		}
	}
}

func TestLimitsAreSetAndReadOnV2(t *testing.T) {
	own := folder(t, map[string]string{"cpuset.cpus": "", "memory.max": "", "cpu.weight": "", "memory.events": "oom 1\noom_kill 1\n"})
	g := Group{Cgroups: Hierarchy{cpu: own, cpuset: own, memory: own, freezer: own}, CPUs: []int{1, 33}, Memory: cluster.MiB}
	if err := g.Create(); err != nil || g.SetWeight(3) != nil || !g.OutOfMemory() {
		t.Fatal(err, g.OutOfMemory())
	}
	if got := own.Read("cpuset.cpus") + " " + own.Read("memory.max") + " " + own.Read("cpu.weight"); got != "1,33 1048576 300" {
		t.Errorf("the limits are %s", got)
	}
}
