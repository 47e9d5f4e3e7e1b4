//go:build linux

// Command faults breaks a cluster on the lab, and checks what comes of it. It needs root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/huddle-sched/huddle/internal/faults"
	"github.com/huddle-sched/huddle/internal/lab"
)

var (
	seed    = flag.Uint64("seed", 1, "of the work and the faults")
	count   = flag.Int("faults", 200, "how many faults the storms have")
	repeats = flag.Int("repeats", 2, "how often to time each takeover")
	length  = flag.Duration("for", 20*time.Minute, "how long the soak lasts")
	path    = flag.String("huddle", "", "the `binary` to try (default: built from this module)")
)

type trial struct {
	config faults.Config
	run    func(*faults.Trial) error
}

var trials = map[string]trial{
	"takeover": {faults.Config{Servers: 3, Probes: 4}, timeTakeovers},
	"storms":   {faults.Config{Servers: 3, Probes: 4, Clocks: true}, weatherStorms},
	"soak":     {faults.Config{Servers: 2, Probes: 4, ServerFlags: []string{"--keep", soakKeep}}, soak},
}

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: faults [flags] takeover|storms|soak")
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen, known := trials[flag.Arg(0)]
	if !known || flag.NArg() > 1 || *count < 1 || *repeats < 1 || *length < time.Minute {
		flag.Usage()
		os.Exit(2)
	}
	if err := chosen.start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (t trial) binary() (lab.Binary, error) {
	switch {
	case *path != "":
		return os.ReadFile(*path)
	case t.config.Clocks:
		return faults.BuildSteppable()
	}
	return lab.Build()
}

func (t trial) start() (err error) {
	if err := lab.Missing(faults.Programs...); err != nil {
		return err
	}
	binary, err := t.binary()
	if err != nil {
		return err
	}
	l, err := lab.Up(binary, t.config.Lab())
	if err != nil {
		return err
	}
	cluster, err := faults.Start(l, t.config)
	defer func() { err = errors.Join(err, cluster.Close(), l.Close()) }()
	var running *faults.Trial
	if err == nil {
		running, err = faults.NewTrial(cluster, *seed)
	}
	if err == nil {
		err = t.run(running)
	}
	if err != nil {
		return errors.Join(err, save("huddle-faults-*.log", []byte(cluster.Logs())))
	}
	return nil
}

// save keeps what explains a failure, and says where.
func save(pattern string, content []byte) error {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "see", file.Name())
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
