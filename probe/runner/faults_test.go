//go:build linux

package runner

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const parentAndChild = `sleep 600 & echo $PPID $$ $!; wait`

func TestARestartedProbeAdoptsItsJobsAndStartsNoneTwice(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		spec := script(1, parentAndChild)
		n.launch("running", spec)
		ids := n.printedIDs("running")
		n.prepare("prepared", script(1, "echo once"))
		n.run("ended", script(1, "echo once; exit 3"))
		n.stop()
		n.start()
		if n.status("running").Phase != protocol.Running || n.status("prepared").Phase != protocol.Prepared {
			t.Fatalf("the first report is %+v", n.report)
		}
		for _, id := range []string{"running", "ended", "prepared"} {
			n.order(protocol.Launch{ID: id, Phase: protocol.Prepared, Spec: &spec})
			n.order(protocol.Launch{ID: id, Phase: protocol.Running})
		}
		checkFailure(t, n.await("ended", protocol.Ended), 3, "status 3")
		checkFailure(t, n.await("prepared", protocol.Ended), 0, "")
		if n.cancel("running"); alive(ids[1]) || alive(ids[2]) {
			t.Error("the script or its child outlived the job")
		}
		if got := n.written("ended", 0, false) + n.written("prepared", 0, false); got != "once\nonce\n" {
			t.Errorf("the jobs printed %q", got)
		}
	})
}

func TestAKilledShimTakesItsJobWithIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, n *node) {
		for id, probeIsAway := range map[string]bool{"watched": false, "unwatched": true} {
			n.launch(id, script(1, parentAndChild))
			ids := n.printedIDs(id)
			if probeIsAway {
				n.stop()
			}
			must(t, syscall.Kill(ids[0], syscall.SIGKILL))
			if probeIsAway {
				eventually(t, "the shim is gone", func() bool { return !alive(ids[0]) })
				n.start()
			}
			status := n.await(id, protocol.Ended)
			if checkFailure(t, status, 1, "its shim was"); !status.Blameless {
				t.Error("the job is blamed")
			}
			eventually(t, "the job is gone", func() bool { return !alive(ids[1]) && !alive(ids[2]) })
		}
	})
}

func TestAShimThatIsToldToStopEndsItsJobFirst(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.launch("a", script(1, parentAndChild))
	ids := n.printedIDs("a")
	must(t, syscall.Kill(ids[0], syscall.SIGTERM))
	if checkFailure(t, n.await("a", protocol.Ended), 1, "told to stop"); alive(ids[2]) {
		t.Error("the job's child lives on")
	}
}

func TestASpoolThatACrashCutShortIsStillClearedAway(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.mu.Lock()
	n.output["a"] = make([]byte, 1000)
	n.mu.Unlock()
	n.launch("a", script(1, "echo less"))
	n.await("a", protocol.Ended)
	n.orders.Launches = nil
	n.obey()
	eventually(t, "its folder is gone", func() bool { _, err := os.Stat(string(n.folder("a"))); return err != nil })
}

func TestTheTimeLimitHoldsWithNoProbe(t *testing.T) {
	t.Parallel()
	n, spec := newNode(t), script(1, parentAndChild)
	spec.Limit = time.Second
	n.launch("a", spec)
	n.stop()
	eventually(t, "the job has ended", func() bool { _, ended := n.folder("a").Result(); return ended })
	n.start()
	status := n.await("a", protocol.Ended)
	if checkFailure(t, status, 124, "the time limit of 1s ran out"); status.Ran < spec.Limit {
		t.Errorf("it ran for %v", status.Ran)
	}
}

func TestTheTimeLimitCountsOnlyAJobsOwnTurns(t *testing.T) {
	t.Parallel()
	n, spec := newNode(t), script(1, "exec sleep 600")
	spec.Limit, spec.Cosched = 200*time.Millisecond, "local"
	n.takeTurns([]string{"a"}, nil, nil, nil)
	began := time.Now()
	if checkFailure(t, n.run("a", spec), 124, "time limit"); time.Since(began) < 4*spec.Limit {
		t.Errorf("with a quarter of the turns, %v ran out after %v", spec.Limit, time.Since(began))
	}
}

func TestAFullDiskLosesNoResultAndBlamesNoJob(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	need(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256k") == nil, "the right to mount")
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	n := newNode(t, func(c *Config) { c.Dir = dir })
	checkFailure(t, n.run("filler", script(1, "cat /dev/zero >"+dir+"/zeros 2>&-; exit 3")), 3, "status 3")
	status := n.run("late", script(1, "true"))
	if checkFailure(t, status, 1, "no space left"); !status.Blameless {
		t.Error("the job is blamed")
	}
}

func TestOlderAndForeignOrdersAreRefused(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.launch("a", script(1, parentAndChild))
	rank := n.printedIDs("a")[1]
	for range 2 {
		for _, empty := range []protocol.Orders{{Cluster: "ours", Epoch: 1, Sequence: 99}, {Cluster: "ours", Epoch: 2, Sequence: 1}, {Cluster: "theirs", Epoch: 9}} {
			if n.Obey(empty); n.launches["a"].disowned.happened() {
				t.Fatalf("%+v were obeyed", empty)
			}
		}
		n.stop()
		n.start()
	}
	n.orders = protocol.Orders{Cluster: "ours", Epoch: 3}
	n.obey()
	if eventually(t, "the job is no longer reported", func() bool { return n.status("a").ID == "" }); alive(rank) {
		t.Error("a job that the orders left out lives on")
	}
}

func TestAShimWhoseFolderIsGoneEndsItsJob(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.launch("a", script(1, parentAndChild))
	ids := n.printedIDs("a")
	n.stop()
	must(t, os.RemoveAll(filepath.Join(n.Dir, launchesDir)))
	eventually(t, "the shim and the job are gone", func() bool { return !alive(ids[0]) && !alive(ids[1]) })
	n.start()
}
