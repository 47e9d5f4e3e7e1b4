//go:build linux

package main

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/internal/lab"
)

var (
	//go:embed crystal.lammps
	crystal []byte
	//go:embed train.py
	train []byte
)

// measurePrograms runs real applications twice each, so that the second run is placed by the first.
func measurePrograms(b *harness.Bench) error {
	harness.Header("Unmodified programs on 2 racks of 4 hosts, twice each with no traffic given.", "Program", "Placed by", "Flows seen", "Its own time", "Whole command")
	return withRunners(b, harness.Racked(2, 4, 1), 1, nil, func(s *lab.Server) error {
		for _, program := range []struct {
			name, file string
			text       []byte
			command    string
		}{
			{"LAMMPS", "crystal.lammps", crystal, runYielding + " --ranks 8 -- lmp -log none <"},
			{"torch.distributed", "train.py", train, "./huddle run --ranks 8 -- /usr/bin/python3"},
		} {
			if err := s.Write(program.file, program.text); err != nil {
				return err
			}
			for range 2 {
				began := time.Now()
				output, err := s.Shell(program.command + " " + program.file)
				took, match := time.Since(began), regexp.MustCompile(`Loop time of (\S+)`).FindStringSubmatch(output)
				if err != nil || match == nil {
					return fmt.Errorf("%s printed no time: %s: %w", program.name, output, err)
				}
				job, seen, err := s.LatestJob(context.Background())
				if err != nil {
					return err
				}
				harness.Row(program.name, job.Placed.By, fmt.Sprint(len(seen.Traffic)), match[1]+" s", harness.Seconds(took.Seconds()))
			}
		}
		return nil
	})
}
