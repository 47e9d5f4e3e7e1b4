//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	// The time is a whole number of rounds for up to four jobs.
	exchangeDelay, exchangeTime = time.Second, 48 * slice
	// mpiRounds take about half a second alone.
	mpiRounds = 4000
)

// withCluster gives two nodes a core each. Both ranks of every job then share their cores with all the other jobs.
func withCluster(b *harness.Bench, use func(*lab.Server) error) error {
	return b.WithLab(lab.Config{Racks: lab.Even(1, 2)}, func(l *lab.Lab) error {
		s, err := l.StartServer("--slice", slice.String(), "--slots", strconv.Itoa(sharingJobs))
		for i := 0; err == nil && i < len(l.Hosts); i++ {
			err = s.StartProbe(l.Hosts[i], "taskset", "-c", core(i), "./huddle", "probe", "--run-as", "self", "--cpus", "1")
		}
		if err == nil {
			_, err = s.Discovered(context.Background())
		}
		if err == nil {
			// A routine test of an unshaped link takes both cores, and would spoil whichever run it met.
			_, err = s.Huddle("network", "probing", "paused")
		}
		if err != nil {
			return err
		}
		return use(s)
	})
}

// outcome is the last number that a job printed, and when the job ended.
type outcome struct {
	figure float64
	ended  time.Time
}

// runTogether runs copies of a job at once.
func runTogether(s *lab.Server, copies int, cosched *policy.Policy, words ...string) ([]outcome, error) {
	var runs errgroup.Group
	outcomes := make([]outcome, copies)
	for i := range outcomes {
		runs.Go(func() error {
			output, err := s.Huddle(append([]string{"run", "--ranks", "2", "--cosched", cosched.Name}, words...)...)
			if outcomes[i].ended = time.Now(); err == nil {
				output = strings.TrimSpace(output)
				outcomes[i].figure, err = strconv.ParseFloat(output[strings.LastIndex(output, "\n")+1:], 64)
			}
			return err
		})
	}
	return outcomes, runs.Wait()
}

func totalRounds(outcomes []outcome) (rounds float64) {
	for _, o := range outcomes {
		rounds += o.figure
	}
	return rounds
}

// span lasts from the first round of any job to the last, so that jobs which happen to start late flatter no policy.
func span(outcomes []outcome) (seconds float64) {
	for _, first := range outcomes {
		for _, last := range outcomes {
			seconds = max(seconds, first.figure+last.ended.Sub(first.ended).Seconds())
		}
	}
	return seconds
}

// comparePolicies prints the speed of all jobs together, as a multiple of a lone gang job's. That is also the speed of running them back to back.
func comparePolicies(title string, policies []*policy.Policy, speedOfAll func(*policy.Policy, int) (float64, error)) error {
	columns := []string{"--cosched", "1 job a CPU"}
	for jobs := 2; jobs <= sharingJobs; jobs++ {
		columns = append(columns, strconv.Itoa(jobs))
	}
	harness.Header(title+" Work done by all jobs together, where 1 is running them back to back.", columns...)
	var alone float64
	for _, p := range policies {
		row := []string{p.Name}
		for jobs := 1; jobs <= sharingJobs; jobs++ {
			speed, err := speedOfAll(p, jobs)
			if err != nil {
				return fmt.Errorf("%d jobs under %s: %w", jobs, p.Name, err)
			}
			if p == policy.Gang && jobs == 1 {
				alone = speed
			}
			row = append(row, fmt.Sprintf("%.2f", speed/alone))
		}
		harness.Row(row...)
	}
	return nil
}

// outsidePolicies need no help from the program. Gang comes first, as the measure of the rest.
var outsidePolicies = []*policy.Policy{policy.Gang, policy.Local, policy.SpinYield, policy.PeriodicBoost, policy.Dynamic}

func measureTransportPolicies(b *harness.Bench) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	title := fmt.Sprintf("Jobs on the transport, on two nodes, that exchange a message after each %v of work.", computeTime)
	policies := slices.Concat(outsidePolicies, []*policy.Policy{policy.SpinBlock, policy.Coordinated})
	return withCluster(b, func(s *lab.Server) error {
		return comparePolicies(title, policies, func(p *policy.Policy, jobs int) (float64, error) {
			timed := periodAfter(exchangeDelay, exchangeTime)
			outcomes, err := runTogether(s, jobs, p, append([]string{"--", self, rankCommand, "exchange"}, timed.words()...)...)
			return totalRounds(outcomes), err
		})
	})
}

func measureMPIPolicies(b *harness.Bench) error {
	title := fmt.Sprintf("Unmodified Open MPI jobs, on two nodes, with a barrier after each %v of work.", computeTime)
	return withCluster(b, func(s *lab.Server) error {
		if _, err := s.Mpirun(s.Hosts); err != nil { // That builds mpibench.
			return err
		}
		return comparePolicies(title, outsidePolicies, func(p *policy.Policy, jobs int) (float64, error) {
			outcomes, err := runTogether(s, jobs, p, "--mpi", "--", "./mpibench", "barrier", "0", strconv.Itoa(mpiRounds), fmt.Sprint(computeTime.Microseconds()))
			return float64(jobs) / span(outcomes), err
		})
	})
}
