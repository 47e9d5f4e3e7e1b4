//go:build linux

// Command simulator replays the NAS traces in SimGrid and in huddle simulate, and compares predictions and speed.
//
//	go run ./bench/simulator DATA_FOLDER
//
// It needs smpirun and tar. docs/simulator.md says what the folder holds.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
)

const (
	eagerLimit = 65536
	repeats    = 5
	// The targets.
	mostError, mostDimemasError = 0.02, 0.01
	leastSpeedUp                = 5
)

var (
	simGridTime = regexp.MustCompile(`Simulation time ([\d.e+-]+)`)
	// paraverTime finds the run's length in the header of Dimemas's output.
	paraverTime = regexp.MustCompile(`^#Paraver .*:(\d+)_ns`)
)

type bench struct{ traces, scratch string }

type replay struct {
	program                  string
	ranks, gigabits, eagerTo int
}

// timing is one simulator's prediction in seconds, and what it took to make it.
type timing struct {
	predicted float64
	wall, cpu time.Duration
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: simulator DATA_FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "simulator:", err)
		os.Exit(1)
	}
}

func run(folder string) (err error) {
	var b bench
	if b.traces, err = filepath.Abs(filepath.Join(folder, "traces")); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "huddle-simulator"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if _, _, err := timed(exec.Command("go", "build", "-o", b.scratch, "github.com/huddle-sched/huddle/cmd/huddle")); err != nil {
		return err
	}
	if err := b.compareAll(); err != nil {
		return err
	}
	return b.compareWithDimemas()
}

func (b bench) compareAll() error {
	var replays []replay
	for _, program := range []string{"cg", "mg", "ft"} {
		for _, ranks := range []int{16, 64} {
			replays = append(replays, replay{program, ranks, 1, eagerLimit}, replay{program, ranks, 10, eagerLimit})
		}
	}
	replays = append(replays, replay{"ft", 64, 1, 0}, replay{"ft", 64, 10, 0})
	harness.Header("Each simulator's whole process, reading the unpacked trace.",
		"Trace", "Links", "Eager", "SimGrid predicts", "Huddle predicts", "Difference", "SimGrid takes", "Huddle takes", "Faster", "Less CPU")
	worst, slowest := 0.0, math.Inf(1)
	var theirTotal, ourTotal time.Duration
	for _, r := range replays {
		name := fmt.Sprintf("%s.A.%d", r.program, r.ranks)
		if _, _, err := timed(exec.Command("tar", "-xzf", filepath.Join(b.traces, name+".tar.gz"), "-C", b.scratch)); err != nil {
			return err
		}
		theirs, ours, err := b.compare(name, r)
		if err != nil {
			return err
		}
		ratio, faster := ours.predicted/theirs.predicted, theirs.wall.Seconds()/ours.wall.Seconds()
		harness.Row(name, fmt.Sprint(r.gigabits, " Gbit/s"), map[bool]string{true: "under 64 KiB", false: "never"}[r.eagerTo > 0],
			fmt.Sprintf("%.6f s", theirs.predicted), fmt.Sprintf("%.6f s", ours.predicted), fmt.Sprintf("%+.2f %%", 100*(ratio-1)),
			harness.Seconds(theirs.wall.Seconds()), harness.Seconds(ours.wall.Seconds()), harness.Times(faster), harness.Times(theirs.cpu.Seconds()/ours.cpu.Seconds()))
		worst, slowest = max(worst, math.Abs(ratio-1)), min(slowest, faster)
		theirTotal, ourTotal = theirTotal+theirs.wall, ourTotal+ours.wall
	}
	fmt.Printf("\nLargest difference: %.2f %% (target: %g %%).\nFaster: %s over all, and at least %s (target: %dx).\n",
		100*worst, 100*mostError, harness.Times(theirTotal.Seconds()/ourTotal.Seconds()), harness.Times(slowest), leastSpeedUp)
	return nil
}

// compare lets the two take turns, and returns the median run of each.
func (b bench) compare(name string, r replay) (theirs, ours timing, err error) {
	var runs [2][repeats]timing
	for i := range repeats {
		var failures [2]error
		runs[0][i], failures[0] = b.simGrid(name, r)
		runs[1][i], failures[1] = b.huddle("--trace", filepath.Join(name, "index.txt"), "--bandwidth-mbps", fmt.Sprint(1000*r.gigabits), "--eager-limit", fmt.Sprint(r.eagerTo))
		if err := errors.Join(failures[:]...); err != nil {
			return theirs, ours, err
		}
	}
	for side := range runs {
		slices.SortFunc(runs[side][:], func(a, b timing) int { return cmp.Compare(a.wall, b.wall) })
	}
	return runs[0][repeats/2], runs[1][repeats/2], nil
}

func (b bench) compareWithDimemas() error {
	sample := filepath.Join(b.traces, "dimemas", "sendrecv")
	output, err := os.ReadFile(sample + "-predicted.prv")
	if err != nil {
		return err
	}
	nanoseconds, err := find(paraverTime, output)
	if err != nil {
		return err
	}
	ours, err := b.huddle("--trace", sample+".dim", "--dimemas", sample+".cfg")
	if err != nil {
		return err
	}
	theirs := time.Duration(nanoseconds).Seconds()
	fmt.Printf("Dimemas's sample: %.9f s against its own %.9f s, %s (target: %g %%).\n", ours.predicted, theirs, harness.Excess(ours.predicted/theirs), 100*mostDimemasError)
	return nil
}

func (b bench) simGrid(name string, r replay) (timing, error) {
	cmd := exec.Command("smpirun", "-np", strconv.Itoa(r.ranks), "-platform", filepath.Join(b.traces, fmt.Sprintf("star-%dg.xml", r.gigabits)),
		"-hostfile", filepath.Join(b.traces, "hosts.txt"), "-replay", "index.txt")
	for _, setting := range []string{
		"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
		fmt.Sprint("smpi/async-small-thresh:", r.eagerTo), fmt.Sprint("smpi/send-is-detached-thresh:", r.eagerTo),
		"smpi/bcast:binomial_tree", "smpi/reduce:binomial", "smpi/allreduce:rdb", "smpi/alltoall:pair", "smpi/barrier:ompi_recursivedoubling",
	} {
		cmd.Args = append(cmd.Args, "--cfg="+setting)
	}
	cmd.Dir = filepath.Join(b.scratch, name)
	output, took, err := timed(cmd)
	if err == nil {
		took.predicted, err = find(simGridTime, output)
	}
	return took, err
}

func (b bench) huddle(flags ...string) (timing, error) {
	cmd := exec.Command(filepath.Join(b.scratch, "huddle"), append([]string{"simulate", "-o", "json"}, flags...)...)
	cmd.Dir, cmd.Stderr = b.scratch, os.Stderr
	output, took, err := timed(cmd)
	if err != nil {
		return took, err
	}
	var report client.SimulationReport
	if err := json.Unmarshal(output, &report); err != nil {
		return took, err
	}
	took.predicted = report.Results[0].Makespan
	return took, nil
}

// timed returns standard error with the output, unless cmd sends it elsewhere.
func timed(cmd *exec.Cmd) ([]byte, timing, error) {
	run := cmd.CombinedOutput
	if cmd.Stderr != nil {
		run = cmd.Output
	}
	start := time.Now()
	output, err := run()
	if err != nil {
		return nil, timing{}, fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, output)
	}
	return output, timing{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

func find(figure *regexp.Regexp, text []byte) (float64, error) {
	found := figure.FindSubmatch(text)
	if found == nil {
		return 0, fmt.Errorf("no prediction was found in %.500q", text)
	}
	return strconv.ParseFloat(string(found[1]), 64)
}
