//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/placement/traffic"
)

//go:embed melt.lammps
var melt []byte

type job struct {
	name    string
	command []string
	// describe returns the flags by which a user would tell huddle place of the job.
	describe func(recording) []string
	time     func(l *lab.Lab, hosts []string, command ...string) (seconds float64, err error)
}

var jobs = []job{
	{"ring", strings.Fields("./mpibench ring 1048576 4"), byPattern("ring:size=1MiB"), (*lab.Lab).TimeMPIBench},
	{"halo2d", strings.Fields("./mpibench halo2d 262144 4"), byPattern("halo2d:size=256KiB"), (*lab.Lab).TimeMPIBench},
	{"allreduce", strings.Fields("./mpibench allreduce 1048576 3"), byPattern("allreduce:size=1MiB"), (*lab.Lab).TimeMPIBench},
	{"lammps", strings.Fields("lmp -in melt.lammps -log none"), byLoggedGrid, timeLAMMPS},
	{"pairs", strings.Fields("./mpibench pairs 262144 4"), byRecording, (*lab.Lab).TimeMPIBench},
}

// recording is what one monitored run of a job left.
type recording struct {
	prefix, output string
	flows          []traffic.Flow
}

// record runs the job with all its ranks on one host, under Open MPI's monitoring.
func (j job) record(l *lab.Lab) (r recording, err error) {
	if err := l.Write("melt.lammps", melt); err != nil {
		return r, err
	}
	r.prefix = l.Path("recorded-" + j.name)
	monitoring := []string{"--mca", "pml_monitoring_enable", "2", "--mca", "pml_monitoring_enable_output", "3", "--mca", "pml_monitoring_filename", r.prefix}
	if r.output, err = l.RunMPI(slices.Repeat([]string{lab.Head}, len(l.Hosts)), append(monitoring, j.command...)...); err != nil {
		return r, err
	}
	matrix, err := traffic.ReadFile(r.prefix)
	if err != nil {
		return r, err
	}
	r.flows = matrix.Flows
	return r, nil
}

func byPattern(pattern string) func(recording) []string {
	return func(recording) []string { return []string{"--pattern", pattern} }
}

func byRecording(r recording) []string { return []string{"--traffic", r.prefix} }

var (
	gridLine = regexp.MustCompile(`\d+ by \d+ by \d+`)
	timeLine = regexp.MustCompile(`Loop time of (\S+)`)
)

func byLoggedGrid(r recording) []string {
	return []string{"--pattern", "halo3d:" + strings.ReplaceAll(gridLine.FindString(r.output), " by ", "x")}
}

func timeLAMMPS(l *lab.Lab, hosts []string, command ...string) (float64, error) {
	output, err := l.RunMPI(hosts, command...)
	if err != nil {
		return 0, err
	}
	match := timeLine.FindStringSubmatch(output)
	if match == nil {
		return 0, fmt.Errorf("LAMMPS printed no time:\n%s", output)
	}
	return strconv.ParseFloat(match[1], 64)
}
