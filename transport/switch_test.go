//go:build linux

package transport_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/lab/gang"
	"github.com/huddle-sched/huddle/transport/pool"
)

// counterBytes is what a small job holds besides its buffers.
const counterBytes = pool.BufferBytes

func startChatter(t *testing.T, nodes *gang.Nodes, hostOf ...int) *gang.Job {
	t.Helper()
	// Waits that block keep the test quick on a busy machine.
	job := start(t, nodes, "chatter", "cc", hostOf...)
	must(t, lab.Await(patience, func() error {
		_, err := os.Stat(job.Ranks[0].Args[3])
		return err
	}))
	return job
}

func stopAll(t *testing.T, jobs ...*gang.Job) {
	t.Helper()
	for _, job := range jobs {
		job.Signal(syscall.SIGTERM)
		finish(t, job)
	}
}

// bench/transport does the same over 10,000 switches.
func TestSwitchesHarmNoMessage(t *testing.T) {
	for name, limit := range map[string]time.Duration{"flushed": flushLimit, "cut off": 0} {
		t.Run(name, func(t *testing.T) {
			nodes := up(t, smallPool, pool.Switch)
			jobs := []*gang.Job{startChatter(t, nodes, 0, 0), startChatter(t, nodes, 0, 1), startChatter(t, nodes, 0, 1, 0)}
			gang.Rotate(jobs, 300, 500*time.Microsecond, limit)
			stopAll(t, jobs...)
		})
	}
}

func TestSwapsHarmNoJobThatStillRuns(t *testing.T) {
	nodes := up(t, smallPool, pool.Switch)
	job, beside := startChatter(t, nodes, 0, 1, 0), startChatter(t, nodes, 0, 0)
	for range 500 {
		nodes.Pools[0].Flush(job.ID, time.Time{})
		nodes.Pools[0].SwapOut(job.ID)
		nodes.Pools[0].SwapIn(beside.ID) // Its window doubles, and then halves again.
		time.Sleep(time.Millisecond)
		nodes.Pools[0].SwapIn(job.ID)
		time.Sleep(time.Millisecond)
	}
	stopAll(t, job, beside)
}

func TestJobsGoOnWhenTheProbeDiesInASwitch(t *testing.T) {
	nodes := up(t, smallPool, pool.Switch)
	running, frozen := startChatter(t, nodes, 0, 1, 0), startChatter(t, nodes, 0, 1, 0)
	frozen.Suspend(flushLimit, new(gang.Stages))
	running.Orphan()
	frozen.Orphan()
	frozen.Signal(syscall.SIGCONT)
	stopAll(t, running, frozen)
}

func TestAPeerThatDiesInAFlushBlocksNoOtherJob(t *testing.T) {
	for name, hostOf := range layouts {
		t.Run(name, func(t *testing.T) {
			nodes := up(t, smallPool, pool.Switch)
			doomed, other := startChatter(t, nodes, hostOf...), startChatter(t, nodes, hostOf...)
			// Stopped wherever it was, most likely in a call, the rank cannot help the flush. Then it dies.
			victim := doomed.Ranks[1].Process
			must(t, victim.Signal(syscall.SIGSTOP))
			time.AfterFunc(5*time.Millisecond, func() { _ = victim.Kill() })
			doomed.Suspend(20*time.Millisecond, new(gang.Stages))
			gang.Rotate([]*gang.Job{other, doomed}, 20, time.Millisecond, flushLimit)

			stopAll(t, other)
			if output, _ := doomed.Wait(); !strings.Contains(output, "rank 1 has closed or died") {
				t.Errorf("the survivor printed %q", output)
			}
		})
	}
}

func TestWindowsFollowTheMode(t *testing.T) {
	const channels = 2
	for mode, sharers := range map[pool.Mode]int{pool.Switch: 1, pool.Divide: 2} {
		t.Run(string(mode), func(t *testing.T) {
			nodes := up(t, smallPool, mode)
			frozen := startChatter(t, nodes, 0, 0)
			frozen.Suspend(flushLimit, new(gang.Stages))
			flooded, want := start(t, nodes, "flood", "cc", 0, 0), counterBytes+smallPool/sharers/channels
			// One more buffer has carried a word the other way.
			awaitHeld(t, nodes, flooded, want+pool.BufferBytes)
			flooded.Suspend(flushLimit, new(gang.Stages))
			if held := nodes.Pools[0].Held(flooded.ID); held < want || held > want+pool.BufferBytes {
				t.Errorf("a job with one full channel holds %d bytes, want %d", held, want)
			}
			flooded.Resume(new(gang.Stages))
			frozen.Resume(new(gang.Stages))
			stopAll(t, flooded, frozen)
		})
	}
}

func TestASwapTakesAllButUnreadBytes(t *testing.T) {
	nodes := up(t, smallPool, pool.Switch)
	job := start(t, nodes, "swap and idle", "cc", 0, 0)
	awaitHeld(t, nodes, job, smallPool/4)
	must(t, lab.Await(patience, func() error {
		job.Suspend(time.Second, new(gang.Stages))
		defer job.Resume(new(gang.Stages))
		if held := nodes.Pools[0].Held(job.ID); held > counterBytes {
			return fmt.Errorf("the job still holds %d bytes", held)
		}
		return nil
	}))
	stopAll(t, job)
}
