//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab/gang"
	switcher "github.com/huddle-sched/huddle/probe/runner/gang"
	"github.com/huddle-sched/huddle/transport/pool"
)

const (
	sharingJobs = 4
	smallPool   = 32 * cluster.KiB
	slice       = 20 * time.Millisecond
	flushLimit  = time.Millisecond
	// A stream is timed for a whole number of rounds.
	streamDelay, streamTime = 200 * time.Millisecond, 10 * sharingJobs * slice

	integritySwitches = 10_000
	integritySlice    = 500 * time.Microsecond
)

type layout struct {
	name   string
	hostOf []int
}

var (
	twoNodes = layout{"two nodes", []int{0, 1}}
	oneNode  = layout{"one node", []int{0, 0}}
)

// start runs a job with rank n on the nth core.
func start(nodes *gang.Nodes, l layout, words ...string) (*gang.Job, error) {
	job, err := nodes.Admit("gang", l.hostOf...)
	for rank := 0; err == nil && rank < len(l.hostOf); rank++ {
		err = job.StartRank(append([]string{"taskset", "-c", core(rank), os.Args[0], rankCommand}, words...)...)
	}
	return job, err
}

// core returns the number of the nth core that this process may use.
func core(nth int) string {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed)
	var numbers []string
	for number := 0; len(numbers) < allowed.Count(); number++ {
		if allowed.IsSet(number) {
			numbers = append(numbers, strconv.Itoa(number))
		}
	}
	return numbers[nth]
}

// rotate switches from a thread like a probe's.
func rotate(jobs []*gang.Job, turns int, slice time.Duration) gang.Stages {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	switcher.Hasten()
	defer func() { _ = unix.SchedSetAttr(0, &unix.SchedAttr{}, 0) }()
	return gang.Rotate(jobs, turns, slice, flushLimit)
}

// sumDone waits for the jobs, and adds up what they print.
func sumDone(jobs []*gang.Job) (sum int, err error) {
	for _, job := range jobs {
		output, err := job.Wait()
		if err != nil {
			return 0, err
		}
		done, err := strconv.Atoi(output)
		if err != nil {
			return 0, err
		}
		sum += done
	}
	return sum, nil
}

// stream returns the MB/s of all jobs together. One runs at a time, so that is what a job gets in its turns, switches included.
func stream(l layout, size cluster.Bytes, mode pool.Mode, count int) (rate float64, stages gang.Stages, err error) {
	nodes, err := gang.Up(2, int(size), mode)
	if err != nil {
		return 0, stages, err
	}
	defer nodes.Close()
	jobs, timed := make([]*gang.Job, count), periodAfter(streamDelay, streamTime)
	for i := range jobs {
		if jobs[i], err = start(nodes, l, append([]string{"stream"}, timed.words()...)...); err != nil {
			return 0, stages, err
		}
	}
	if count > 1 {
		stages = rotate(jobs, streamTurns, slice)
	}
	messages, err := sumDone(jobs)
	return float64(messages) * messageBytes / 1e6 / streamTime.Seconds(), stages, err
}

const streamTurns = int((streamDelay + streamTime) / slice)

func measureBandwidth(b *harness.Bench) error {
	harness.Header(fmt.Sprintf("A stream of 64 KiB messages, alone and with %d jobs in turns of %v. The targets are for the small pool.", sharingJobs, slice),
		"Ranks on", "Pool", "Alone, MB/s", "Switched", "Divided", "Switched / alone (target 0.90)", "Switched / divided (target 2)",
		"Flush, % of the slice", "Freeze", "Swap", "Thaw")
	for _, size := range []cluster.Bytes{smallPool, pool.DefaultBytes} {
		for _, l := range []layout{twoNodes, oneNode} {
			if err := compareModes(b, l, size); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareModes(b *harness.Bench, l layout, size cluster.Bytes) error {
	var rates [3][]float64
	var shares [4][]float64
	for range b.Repeats {
		for i, setting := range []struct {
			mode pool.Mode
			jobs int
		}{{pool.Switch, 1}, {pool.Switch, sharingJobs}, {pool.Divide, sharingJobs}} {
			rate, stages, err := stream(l, size, setting.mode, setting.jobs)
			if err != nil {
				return err
			}
			if rates[i] = append(rates[i], rate); setting.mode == pool.Switch && setting.jobs > 1 {
				for stage, total := range []time.Duration{stages.Flush, stages.Freeze, stages.Swap, stages.Thaw} {
					shares[stage] = append(shares[stage], 100*float64(total)/float64(streamTurns)/float64(slice))
				}
			}
		}
	}
	alone, switched, divided := harness.Median(rates[0]), harness.Median(rates[1]), harness.Median(rates[2])
	row := []string{l.name, size.String(), fmt.Sprintf("%.0f", alone), fmt.Sprintf("%.0f", switched), fmt.Sprintf("%.0f", divided),
		harness.Times(switched / alone), harness.Times(switched / divided)}
	for _, share := range shares {
		row = append(row, fmt.Sprintf("%.2f", harness.Median(share)))
	}
	harness.Row(row...)
	return nil
}

func measureIntegrity(*harness.Bench) error {
	nodes, err := gang.Up(2, int(smallPool), pool.Switch)
	if err != nil {
		return err
	}
	defer nodes.Close()
	jobs := make([]*gang.Job, sharingJobs)
	for i := range jobs {
		if jobs[i], err = start(nodes, []layout{twoNodes, oneNode}[i%2], "chatter"); err != nil {
			return err
		}
	}
	rotate(jobs, integritySwitches, integritySlice)
	for _, job := range jobs {
		job.Signal(syscall.SIGTERM)
	}
	// A rank fails at the first message that is not, byte for byte, the next one sent.
	received, err := sumDone(jobs)
	if err == nil {
		fmt.Printf("\nOver %d switches, %d jobs checked %d messages each way. None was lost, repeated, reordered or damaged (target: none).\n",
			integritySwitches, sharingJobs, received)
	}
	return err
}
