//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	turnRanks  = 2
	shortSlice = 20 * time.Millisecond
	// Naming the transport spares each start a fifth of a second of looking for others, which would hide the sharing.
	fineGrained = "OMPI_MCA_pml=ob1,monitoring ./huddle run --mpi --ranks 2 %s -- ./mpibench barrier 0 15000 100 >/dev/null"
)

// sharing is a way for two jobs to have the same cores.
type sharing struct{ name, flags string }

var (
	backToBack = sharing{"back to back", "--exclusive"}
	gangs      = sharing{"gangs", "--cosched gang"}
	linux      = sharing{"Linux, spinning", "--cosched local"}
	yielding   = sharing{"Linux, yielding", "--cosched spin-yield"}
)

func measureTurns(b *harness.Bench, nodes int) error {
	harness.Header(fmt.Sprintf("Two jobs of %d ranks on the same cores of %d node(s), with a barrier every 100 us. Medians of %d, from submission until both have ended.", turnRanks, nodes, b.Repeats),
		"Sharing", "Both jobs", "Against back to back", "Linux spinning against it", "Target")
	config, slice := lab.Config{Racks: []int{nodes}, Host: harness.HostRate}, coscheduler.DefaultConfig().Slice
	return withRunners(b, config, turnRanks/nodes, nil, func(usual *lab.Server) error {
		return withRunners(b, config, turnRanks/nodes, []string{"--slice", shortSlice.String()}, func(short *lab.Server) error {
			trials := []struct {
				sharing
				server *lab.Server
				slice  time.Duration
				times  []float64
			}{{backToBack, usual, 0, nil}, {linux, usual, 0, nil}, {yielding, usual, 0, nil}, {gangs, usual, slice, nil}, {gangs, short, shortSlice, nil}}
			for range b.Repeats {
				for i, trial := range trials {
					job, began := fmt.Sprintf(fineGrained, trial.flags), time.Now()
					if _, err := trial.server.Shell(job + " & " + job + "; wait $!"); err != nil {
						return err
					}
					trials[i].times = append(trials[i].times, time.Since(began).Seconds())
				}
			}
			for _, trial := range trials {
				seconds, name, target := harness.Median(trial.times), trial.name, ""
				excess, gain := seconds/harness.Median(trials[0].times), harness.Median(trials[1].times)/seconds
				if trial.sharing == gangs {
					name, target = fmt.Sprint(name, ", ", trial.slice), verdict("within 5 %", excess <= 1.05)+"; "+verdict("1.5x", gain >= 1.5)
				}
				harness.Row(name, harness.Seconds(seconds), harness.Excess(excess), harness.Times(gain), target)
			}
			return nil
		})
	})
}
