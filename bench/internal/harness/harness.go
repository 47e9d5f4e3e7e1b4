//go:build linux

// Package harness is what the benchmarks on the lab share: flags, labs and tables.
package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

// The usual rates of a lab's links.
const (
	HostRate   cluster.Mbps = 400
	UplinkRate cluster.Mbps = 100
)

// Racked describes equal racks at the usual rates.
func Racked(racks, hosts, seed int) lab.Config {
	return lab.Config{Racks: lab.Even(racks, hosts), Seed: seed, Host: HostRate, Uplink: UplinkRate}
}

// Bench is one run of a benchmark.
type Bench struct {
	Repeats int
	only    *regexp.Regexp
	binary  lab.Binary
}

// Main parses the flags, builds huddle and runs a benchmark that needs these programs. cases explains -only.
func Main(cases string, repeats int, programs []string, run func(*Bench) error) {
	b := &Bench{only: regexp.MustCompile("")}
	flag.IntVar(&b.Repeats, "repeats", repeats, "how often to repeat each measurement")
	flag.TextVar(b.only, "only", b.only, "run only the cases that match this `regexp`: "+cases)
	load := BinaryFlag()
	flag.Parse()
	err := lab.Missing(programs...)
	if flag.NArg() > 0 || b.Repeats < 1 {
		err = errors.New("give flags only, and at least one repeat")
	}
	if err == nil {
		b.binary, err = load()
	}
	if err == nil {
		err = run(b)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// BinaryFlag adds -huddle, and returns what reads or builds the binary once the flags are parsed.
func BinaryFlag() func() (lab.Binary, error) {
	path := flag.String("huddle", "", "the `binary` to measure (default: built from this module)")
	return func() (lab.Binary, error) {
		if *path == "" {
			return lab.Build()
		}
		return os.ReadFile(*path)
	}
}

// Choose returns the cases whose names match -only, which must match some.
func Choose[Case any](b *Bench, cases []Case, name func(Case) string) ([]Case, error) {
	chosen := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !b.only.MatchString(name(c)) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %s matches no case; see -help", b.only)
	}
	return chosen, nil
}

// WithLab builds a lab for the time of one call.
func (b *Bench) WithLab(config lab.Config, use func(*lab.Lab) error) error {
	l, err := lab.Up(b.binary, config)
	if err != nil {
		return err
	}
	return errors.Join(use(l), l.Close())
}

// WithServer is WithLab with a server, and no probes yet.
func (b *Bench) WithServer(config lab.Config, use func(*lab.Server) error) error {
	return b.WithLab(config, func(l *lab.Lab) error {
		s, err := l.StartServer()
		if err != nil {
			return err
		}
		return use(s)
	})
}

// WithDiscovered is WithServer once probes of one CPU each have discovered the network.
func (b *Bench) WithDiscovered(config lab.Config, use func(*lab.Server) error) error {
	return b.WithServer(config, func(s *lab.Server) error {
		if err := s.StartProbes("--cpus", "1"); err != nil {
			return err
		}
		found, err := s.Discovered(context.Background())
		if err != nil {
			return err
		}
		if err := s.CheckRacks(found); err != nil {
			// That is a fault, unless the uplinks are so fast that nothing can fill them.
			fmt.Fprintln(os.Stderr, "note on the next rows:", err)
		}
		return use(s)
	})
}

// Header starts a Markdown table.
func Header(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	Row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

// Row prints one row of a table.
func Row(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

// Seconds writes a time to three digits.
func Seconds(seconds float64) string { return fmt.Sprint(cluster.Significant(seconds), " s") }

// Times writes a ratio.
func Times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

// Excess writes by how much a ratio is above or below one.
func Excess(ratio float64) string { return fmt.Sprintf("%+.1f %%", 100*(ratio-1)) }

// Median returns the middle of some figures.
func Median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Interleave times each of the orders in turn, Repeats times, so that a passing disturbance hits them alike. It returns the medians.
func (b *Bench) Interleave(orders [][]string, timeJob func(hosts []string) (float64, error)) (medians []float64, err error) {
	times := make([][]float64, len(orders))
	for range b.Repeats {
		for i, hosts := range orders {
			seconds, err := timeJob(hosts)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], seconds)
		}
	}
	for _, series := range times {
		medians = append(medians, Median(series))
	}
	return medians, nil
}
