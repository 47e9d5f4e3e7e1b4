//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	hosts        = 8
	burst        = 8 * cluster.KiB
	deepQueue    = 512 * cluster.KiB
	shallowQueue = 32 * cluster.KiB
	smallFiles   = 64 * cluster.KiB
	stall        = 100 * time.Millisecond
	shortRTO     = 5 * time.Millisecond
	movePatience = time.Minute
)

// setting is a lab and the workloads that run on it.
type setting struct {
	title     string
	config    lab.Config
	workloads []workload
}

type workload struct {
	name      string
	meanBytes cluster.Bytes
	flows     func(plantest.Source, int) []transfer.Flow
}

func balanced(source plantest.Source, nodes int) []transfer.Flow {
	return source.Balanced(source.AllToAll(nodes))
}

var (
	oneSwitch = setting{"8 hosts of 100 Mbit/s", lab.Config{Racks: []int{hosts}, Host: 100, Burst: burst}, []workload{
		{"all to all", 512 * cluster.KiB, plantest.Source.AllToAll},
		{"ports equally loaded", 512 * cluster.KiB, balanced},
		{"all to all", smallFiles, plantest.Source.AllToAll},
		{"7 to 1", 512 * cluster.KiB, plantest.Source.Gather},
		{"7 to 1", smallFiles, plantest.Source.Gather},
	}}
	twoRacks = setting{"2 racks of 4 hosts of 400 Mbit/s, uplinks of 100", lab.Config{Racks: lab.Even(2, hosts/2), Seed: 1, Host: 400, Uplink: 100, Burst: burst},
		[]workload{{"all to all across racks", 256 * cluster.KiB, plantest.Source.AllToAll}}}
)

// The ways to send.
const (
	planned = iota
	atOnce
	atOnceShortRTO
	ways
)

// timings are in seconds, one for each run. The first two count from the start of the round, and whole from the submission.
type timings struct{ makespan, meanCompletion, whole []float64 }

// trial is a workload through queues of one depth.
type trial struct {
	workload
	depth string
	queue cluster.Bytes
	ways  int
}

func (t trial) String() string { return fmt.Sprintf("lab, %s: %s, %v", t.depth, t.name, t.meanBytes) }

// trials leaves the short timeout out where no packet is lost.
func (c setting) trials() (trials []trial) {
	for _, workload := range c.workloads {
		trials = append(trials, trial{workload, "deep", deepQueue, atOnceShortRTO}, trial{workload, "shallow", shallowQueue, ways})
	}
	return trials
}

func (c setting) measure(b *harness.Bench, trials []trial) error {
	return b.WithServer(c.config, func(s *lab.Server) error {
		for _, host := range s.Hosts {
			if err := os.Mkdir(s.Path(host), 0o755); err != nil {
				return err
			}
			if err := s.StartProbe(host, "./huddle", "probe", "--cpus", "1", "--share", s.Path(host)); err != nil {
				return err
			}
		}
		if _, err := s.Discovered(context.Background()); err != nil {
			return err
		}
		harness.Header(c.title+": makespan / mean completion in ms, until files are synced and in place. Gains are all at once over planned.\n"+
			"Targets: in makespan 2x for small files all to all through shallow queues, and 0.91x everywhere; in the mean 1.4x for 7 to 1 of 512 KiB",
			"Workload", "Planned", "All at once", "With rto_min 5ms", "Gain", "Gain from submission")
		for _, trial := range trials {
			if err := trial.measure(s, b.Repeats); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t trial) measure(s *lab.Server, repeats int) error {
	if err := s.SetQueue(t.queue); err != nil {
		return err
	}
	// Short runs are cheap, and vary most: some meet a timeout and some do not.
	if t.meanBytes <= smallFiles {
		repeats *= 3
	}
	times, err := t.interleave(s, repeats)
	if err != nil {
		return err
	}
	cells := make([]string, ways)
	for i, way := range times[:t.ways] {
		cells[i] = fmt.Sprintf("%.0f / %.0f", 1000*harness.Median(way.makespan), 1000*harness.Median(way.meanCompletion))
		if t.ways == ways {
			cells[i] += fmt.Sprintf(", %d of %d stall", stalls(way, times), repeats)
		}
	}
	harness.Row(t.String(), cells[planned], cells[atOnce], cells[atOnceShortRTO],
		gain(times[atOnce].makespan, times[planned].makespan)+" / "+gain(times[atOnce].meanCompletion, times[planned].meanCompletion),
		gain(times[atOnce].whole, times[planned].whole))
	return nil
}

// stalls counts the runs that met one of TCP's timeouts, to judge by the fastest way to move the same files.
func stalls(way timings, all [ways]timings) (count int) {
	for run, makespan := range way.makespan {
		if slices.ContainsFunc(all[:], func(other timings) bool { return makespan > other.makespan[run]+stall.Seconds() }) {
			count++
		}
	}
	return count
}

// gain is the median ratio of runs that moved the same files.
func gain(slow, fast []float64) string {
	ratios := make([]float64, len(slow))
	for i := range slow {
		ratios[i] = slow[i] / fast[i]
	}
	return harness.Times(harness.Median(ratios))
}

// interleave draws new sizes for each repeat, and sends them in each way, starting with another each time.
func (t trial) interleave(s *lab.Server, repeats int) (times [ways]timings, err error) {
	for repeat := range repeats {
		var files []client.TransferFile
		for _, flow := range t.flows(plantest.NewSource(uint64(repeat), float64(t.meanBytes)), hosts) {
			files = append(files, client.TransferFile{Src: flow.Src, Dst: flow.Dst, Path: "for-" + flow.Dst, DstPath: "from-" + flow.Src})
			if err := os.WriteFile(s.Path(flow.Src, "for-"+flow.Dst), make([]byte, flow.Bytes), 0o644); err != nil {
				return times, err
			}
		}
		for i := range t.ways {
			way := (i + repeat) % t.ways
			if err := times[way].add(s, files, way); err != nil {
				return times, err
			}
		}
	}
	return times, nil
}

func (t *timings) add(s *lab.Server, files []client.TransferFile, way int) (err error) {
	if way == atOnceShortRTO {
		if err := s.SetMinRTO(shortRTO); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.SetMinRTO(0)) }()
	}
	var folders []string
	for _, host := range s.Hosts {
		folders = append(folders, s.Path(host))
	}
	awaitArrivals, err := watchArrivals(folders, len(files))
	if err != nil {
		return err
	}
	ctx, submitted := context.Background(), time.Now()
	answer, err := s.API.SubmitTransfer(ctx, client.TransferRequest{Files: files, AllAtOnce: way != planned})
	if err == nil {
		answer, err = s.API.AwaitTransfer(ctx, answer.ID, movePatience)
	}
	t.whole = append(t.whole, time.Since(submitted).Seconds())
	arrivals := awaitArrivals()
	if err != nil || answer.State != client.Succeeded || len(arrivals) != len(files) {
		return cmp.Or(err, fmt.Errorf("a transfer is %s with %d of %d files: %s", answer.State, len(arrivals), len(files), answer.Reason))
	}
	var completions []float64
	for i, file := range files {
		completions = append(completions, arrivals[i].Sub(answer.StartedAt).Seconds())
		if err := os.Remove(s.Path(file.Dst, file.DstPath)); err != nil {
			return err
		}
	}
	t.makespan, t.meanCompletion = append(t.makespan, slices.Max(completions)), append(t.meanCompletion, mean(completions))
	return nil
}
