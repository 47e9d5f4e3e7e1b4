//go:build linux

package runner

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner/confine"
)

func TestRanksGetTheirPlaceAndNothingOfTheProbe(t *testing.T) {
	t.Setenv("HUDDLE_JOIN", "secret")
	n := newNode(t, func(c *Config) {
		c.GPUs, c.Host.GPUs = 3, []measure.GPU{{Variable: measure.NvidiaDevices, ID: "GPU-a"}}
	})
	spec := script(2, `echo $RANK/$WORLD_SIZE $LOCAL_RANK/$LOCAL_WORLD_SIZE $GROUP_RANK $MASTER_ADDR:$MASTER_PORT $HUDDLE_JOB_ID $HUDDLE_NODE \
		"$CUDA_VISIBLE_DEVICES" "$HUDDLE_JOIN" $MINE $(pwd) $(ls /proc/self/fd); printf unfinished >/dev/stderr`)
	spec.Hosts = []protocol.Host{{Name: "n0", Peer: protocol.Peer{Address: "127.0.0.9:1"}}, {Name: "n1"}}
	spec.Self, spec.HostOf, spec.GPUs, spec.Dir = 1, []int{0, 1, 0, 1}, []int{0, 2}, "/usr"
	spec.Env = []string{"MINE=hush-hush", "RANK=9", "CUDA_VISIBLE_DEVICES=7"}
	n.prepare("a", spec)
	if record, err := os.ReadFile(recordPath(n.folder("a"))); err != nil || bytes.Contains(record, []byte("hush")) {
		t.Errorf("the journal is %s, %v", record, err)
	}
	n.order(protocol.Launch{ID: "a", Phase: protocol.Running, MasterPort: 4242})
	checkFailure(t, n.await("a", protocol.Ended), 0, "")
	for local, rank := range []int32{1, 3} {
		want := fmt.Sprintf("%d/4 %d/2 1 127.0.0.9:4242 job n1 GPU-a,2  hush-hush /usr 0 1 2 3\n", rank, local)
		if got, stderr := n.written("a", rank, false), n.written("a", rank, true); got != want || stderr != "unfinished" {
			t.Errorf("rank %d wrote %q and %q, want %q", rank, got, stderr, want)
		}
	}
	n.run("b", script(1, `echo "${CUDA_VISIBLE_DEVICES-unset}"`))
	if got := n.written("b", 0, false); got != "\n" {
		t.Errorf("a job with no GPUs sees %q", got)
	}
}

func TestEachRankIsPinnedToItsOwnCore(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		n.run("a", script(3, `sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status`))
		for rank := range 3 {
			want := n.Host.Cores[rank%len(n.Host.Cores)]
			if got := strings.TrimSpace(n.written("a", int32(rank), false)); strings.ReplaceAll(got, "-", ",") != confine.List(want) {
				t.Errorf("rank %d may run on %s, want %v", rank, got, want)
			}
		}
	})
}

func TestProbesOnOneMachineTakeDifferentCores(t *testing.T) {
	threads := [][]int{{0, 4}, {1, 5}, {2, 6}, {3, 7}}
	first, second := &cores{threads: threads, offered: 2}, &cores{threads: threads, offered: 1}
	shift := first.acquire(anyShift)
	if other := second.acquire(anyShift); other == shift || other == shift+1 {
		t.Errorf("two cores from %d are taken, and the next probe gets %d", shift, other)
	}
	if again := first.acquire(anyShift); again != shift {
		t.Errorf("a node's second job starts at core %d, and its first at %d", again, shift)
	}
	if got := first.processors([]int{0, 1}, 7); !slices.Equal(got, []int{0, 3, 4, 7}) {
		t.Errorf("two CPUs from the last core are %v", got)
	}
	first.release()
	first.release()
	second.release()
}

func TestAJobThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	n, dir := newNode(t), t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "text"), nil, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "garbage"), []byte{1, 2, 3}, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "windows"), []byte("#!/bin/sh\r\n"), 0o755))
	for i, c := range []struct {
		change func(*protocol.Spec)
		code   int
		words  string
	}{
		{func(s *protocol.Spec) { s.Dir = "/no/where" }, 1, "the directory /no/where cannot be used: no such file"},
		{func(s *protocol.Spec) { s.Dir = dir + "/text" }, 1, "not a directory"},
		{func(s *protocol.Spec) { s.Command = []string{"no-such-program"} }, 127, "no-such-program was not found"},
		{func(s *protocol.Spec) { s.Env = []string{"PATH=/no/where"} }, 127, "sh was not found"},
		{func(s *protocol.Spec) { s.Dir, s.Command = dir, []string{"./text"} }, 126, "./text cannot be run: permission denied"},
		{func(s *protocol.Spec) { s.Dir, s.Command = dir, []string{"./garbage"} }, 126, "exec format error"},
		{func(s *protocol.Spec) { s.Dir, s.Command = dir, []string{"./windows"} }, 126, "the interpreter that it names is missing"},
		{func(s *protocol.Spec) { s.OutputFile = "/no/where" }, 1, "the output file /no/where cannot be written"},
		{func(s *protocol.Spec) { s.OutputFile, s.Command = "/dev/full", []string{"echo"} }, 1, "no space left"},
		{func(s *protocol.Spec) { s.CPUs = []int{4} }, 1, "does not offer"},
		{func(s *protocol.Spec) { s.Self = 3 }, 1, "no command, rank or CPU"},
	} {
		spec := script(1, "true")
		c.change(&spec)
		checkFailure(t, n.run(fmt.Sprint("launch-", i), spec), c.code, c.words)
	}
	checkFailure(t, n.run("../escape", script(1, "true")), 1, "no record")
	n.order(protocol.Launch{ID: "unknown", Phase: protocol.Running})
	checkFailure(t, n.await("unknown", protocol.Ended), 1, "no record")
}

func TestAFailingRankStopsTheOthers(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		checkFailure(t, n.run("a", script(3, `[ $RANK = 2 ] && exit 7; exec sleep 600`)), 7, "rank 2 exited with status 7")
		checkFailure(t, n.run("b", script(1, `kill -USR1 0`)), 138, "rank 0 was killed by SIGUSR1")
		checkFailure(t, n.run("c", script(1, `kill -40 0`)), 168, "rank 0 was killed by signal 40")
	})
}

func TestNoProcessOutlivesItsJob(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		const stubborn = `trap '' TERM; (setsid env -i sleep 600 & echo $!)`
		for id, rest := range map[string]string{"finished": "", "cancelled": "; trap 'echo asked' TERM; sleep 600 & echo ready >&2; while :; do wait; sleep 1; done"} {
			spec := script(1, stubborn+rest)
			spec.Grace = 500 * time.Millisecond
			n.launch(id, spec)
			orphan := n.printedIDs(id)[0]
			if rest != "" {
				eventually(t, "the job is ready", func() bool { return n.written(id, 0, true) != "" })
				if n.cancel(id); !strings.Contains(n.written(id, 0, false), "asked") {
					t.Error("the job was killed without SIGTERM")
				}
			}
			if checkFailure(t, n.await(id, protocol.Ended), 0, ""); alive(orphan) {
				t.Errorf("the %s job left a process", id)
			}
		}
	})
}

func TestAJobIsHeldToItsMemory(t *testing.T) {
	t.Parallel()
	need(t, slices.Contains(discovered().Enforces(), "memory"), "the memory controller")
	n, spec := newNode(t), script(1, `head -c 200M /dev/zero | tail; exec sleep 600`)
	spec.Memory = 20 * cluster.MiB
	checkFailure(t, n.run("a", spec), 137, "its 20 MiB of memory ran out")
}

func TestAJobHasCgroupsOfItsOwnUntilItEnds(t *testing.T) {
	t.Parallel()
	need(t, len(discovered().Enforces()) == 4, "all the controllers")
	n := newNode(t)
	n.launch("a", script(1, `echo $$; exec sleep 600`))
	rank := n.printedIDs("a")
	group, _ := n.group("a")
	must(t, n.SetWeight("a", 2))
	if cpu := group.Cgroups["cpu"]; cpu.Read("cpu.shares")+cpu.Read("cpu.weight") != "2048" && cpu.Read("cpu.weight") != "200" {
		t.Error("the weight has not doubled")
	}
	for controller, cgroup := range group.Cgroups {
		eventually(t, "the rank is alone in its "+controller, func() bool { return cgroup.Read("cgroup.procs") == confine.List(rank) })
	}
	if !slices.Equal(n.Processes("a"), rank) {
		t.Errorf("the job has the processes %v", n.Processes("a"))
	}
	n.cancel("a")
	for _, cgroup := range group.Cgroups {
		if _, err := os.Stat(cgroup.Dir); err == nil {
			t.Error(cgroup.Dir, "is left")
		}
	}
}

func TestInputAndOutputArriveWholeAcrossARestart(t *testing.T) {
	t.Parallel()
	n, spec := newNode(t), script(2, `cat`)
	n.input, spec.Stdin = make([]byte, 3*mostUnread/2), true
	_, _ = rand.NewChaCha8([32]byte{}).Read(n.input)
	n.launch("a", spec)
	eventually(t, "output flows", func() bool { return n.written("a", 0, false) != "" })
	n.stop()
	n.start()
	status := n.await("a", protocol.Ended)
	if got := n.written("a", 0, false); sha256.Sum256([]byte(got)) != sha256.Sum256(n.input) || n.written("a", 1, false) != "" {
		t.Errorf("%d bytes went in, and %d others came out", len(n.input), len(got))
	}
	if first, _ := n.folder("a").Output().Bounds(); first < status.Output/2 {
		t.Errorf("the spool still holds all from byte %d of %d", first, status.Output)
	}
}

func TestOutputComesInWholeLinesAndPromptsAreNotHeldBack(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.launch("a", script(1, `printf 'one\ntwo\nName? '; exec sleep 600`))
	eventually(t, "the prompt comes", func() bool { return strings.HasSuffix(n.written("a", 0, false), "Name? ") })
	n.cancel("a")
	if frames, _, _ := protocol.SplitFrames(n.output["a"]); len(frames) != 2 || string(frames[0].Data) != "one\ntwo\n" {
		t.Errorf("the frames are %+v", frames)
	}
}

func TestOutputGoesToTheFilesNamed(t *testing.T) {
	t.Parallel()
	n, spec := newNode(t), script(2, `echo $RANK`)
	spec.Dir, spec.OutputFile = t.TempDir(), "%j-%n-%r%%"
	must(t, os.WriteFile(filepath.Join(spec.Dir, "job-n1-1%"), []byte("an older run"), 0o644))
	status := n.run("a", spec)
	if text, err := os.ReadFile(filepath.Join(spec.Dir, "job-n1-1%")); string(text) != "1\n" || status.Output != 0 {
		t.Errorf("the file holds %q (%v), and the server gets %d bytes", text, err, status.Output)
	}
}

func TestTrafficBetweenPlainRanksIsSeen(t *testing.T) {
	t.Parallel()
	needPrograms(t, "perl")
	n, spec := newNode(t), script(3, "")
	spec.Command = []string{"perl", "-MIO::Socket::INET", "-e", `
		my ($at, $peer) = "$ENV{MASTER_ADDR}:$ENV{MASTER_PORT}";
		if ($ENV{RANK} == 0) { $peer = IO::Socket::INET->new(LocalAddr => $at, Listen => 1)->accept; read $peer, $_, 300000; print $peer "done" }
		if ($ENV{RANK} == 2) { select undef, undef, undef, 0.01 until $peer = IO::Socket::INET->new($at); print $peer "x" x 300000; read $peer, $_, 4 }
		sleep 2`}
	status := n.run("a", spec)
	if status.Traffic == nil {
		t.Fatalf("nothing was seen: %+v, %s", status, n.written("a", 0, true))
	}
	// The end of a connection counts as a byte.
	got := protocol.JoinTraffic([]protocol.Observed{*status.Traffic})
	if len(got) != 2 || got[0].Dst != 2 || got[0].Bytes/2 != 2 || got[0].Messages != 1 || got[1].Src != 2 || got[1].Bytes/2 != 150000 {
		t.Errorf("the traffic is %+v", got)
	}
}
