//go:build linux

// Command launch times whole mpirun commands on the lab, as they are and with huddle launch before them.
// There is no server, cluster file or pattern, so each launch surveys the hosts first. It needs root.
package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/lab"
)

var jobs = []string{"allreduce 1048576 50", "ring 1048576 60", "halo2d 262144 100"}

func main() {
	seed := flag.Int("seed", 1, "how hosts are dealt to racks")
	harness.Main("allreduce, ring or halo2d", 1, lab.MPIPrograms, func(b *harness.Bench) error {
		chosen, err := harness.Choose(b, jobs, func(job string) string { return job })
		if err != nil {
			return err
		}
		harness.Header(fmt.Sprintf("Two racks of four hosts, links of %v and uplinks of %v, seed %d. Wall time of the whole command, median of %d.",
			harness.HostRate, harness.UplinkRate, *seed, b.Repeats),
			"Job", "mpirun", "huddle launch mpirun", "Gain (target: over 1x)", "Survey and placement alone", "Pays for jobs over")
		return b.WithLab(harness.Racked(2, 4, *seed), func(l *lab.Lab) error {
			for _, job := range chosen {
				if err := measure(b, l, strings.Fields(job)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func measure(b *harness.Bench, l *lab.Lab, job []string) error {
	plain, err := l.Mpirun(l.Hosts, append([]string{"./mpibench"}, job...)...)
	if err != nil {
		return err
	}
	// In an empty data directory, no local server is found.
	launch := []string{"env", "XDG_DATA_HOME=" + l.Path("data"), "./huddle", "launch"}
	commands := [][]string{plain, slices.Concat(launch, plain), slices.Concat(launch, []string{"--dry-run"}, plain)}
	times, err := b.Interleave(commands, func(command []string) (float64, error) {
		began := time.Now()
		_, err := l.Run(lab.Head, command...)
		return time.Since(began).Seconds(), err
	})
	if err != nil {
		return err
	}
	before, after, overhead := times[0], times[1], times[2]
	breakEven := "none"
	if saved := 1 - (after-overhead)/before; saved > 0 {
		breakEven = harness.Seconds(overhead / saved)
	}
	harness.Row(job[0], harness.Seconds(before), harness.Seconds(after), harness.Times(before/after), harness.Seconds(overhead), breakEven)
	return nil
}
