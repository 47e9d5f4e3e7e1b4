//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/lab"
)

// The lab's hosts share few cores, so their ranks yield.
const runMPI = "./huddle run --mpi --cosched spin-yield "

func TestAnMPIJobIsPlacedByWhatItSentTheTimeBefore(t *testing.T) {
	s := runners(t, twoRacks(3), lab.MPIPrograms...)
	must(t, s.BuildMPIBench())
	for _, by := range []string{"nothing", "learned"} {
		output, err := s.Shell("CLIQUE=3 " + runMPI + "--ranks 6 -- ./mpibench pairs 20000 2")
		must(t, err)
		job, _, err := s.LatestJob(t.Context())
		must(t, err)
		if ran := strings.Fields(output); !slices.Equal(ran[:len(ran)-1], job.Hosts) || job.Placed.By != by {
			t.Fatalf("placed on %v by %s, the job printed %v", job.Hosts, job.Placed.By, ran)
		}
	}
	job, seen, err := s.LatestJob(t.Context())
	must(t, err)
	heavy := 0
	for _, flow := range seen.Traffic {
		if flow.Bytes >= 60000 {
			if heavy++; s.Rack(job.Hosts[flow.Src]) != s.Rack(job.Hosts[flow.Dst]) {
				t.Errorf("%+v crosses the racks", flow)
			}
		}
	}
	if heavy != 12 {
		t.Errorf("two cliques of three have 12 flows, but the traffic is %+v", seen)
	}
}

func TestMPIRanksAlternateBetweenProbesOfOneMachineWhoseNamesHaveDots(t *testing.T) {
	s := serve(t, up(t, oneRack(1), lab.MPIPrograms...))
	must(t, s.BuildMPIBench())
	names := []string{"gpu.east.example", "gpu.west.example"}
	for i, name := range names {
		_, err := s.Start(lab.Head, "./huddle", "probe", "--join-file", "server/join.token", "--run-as", "self", "--cpus", "2",
			"--name", name, "--data-dir", name, "--bind", fmt.Sprint("127.0.0.", i+2))
		must(t, err)
		awaitNode(t, s, name, "alive", isAlive)
	}
	must(t, s.Write("apart.csv", []byte("src,dst,bytes\n0,2,1000000\n1,3,1000000\n")))
	output, err := s.Shell(runMPI + `--ranks 4 --traffic apart.csv --label -- sh -c 'echo $HUDDLE_NODE; exec ./mpibench alltoall 100000 2 >&2' | sort`)
	must(t, err)
	job, _, err := s.LatestJob(t.Context())
	must(t, err)
	hosts := job.Hosts
	if want := fmt.Sprintf("0: %s\n1: %s\n2: %[1]s\n3: %[2]s\n", hosts[0], hosts[1]); output != want || hosts[0] == hosts[1] {
		t.Errorf("placed on %v, the ranks printed %q", hosts, output)
	}
}

func TestLAMMPSReadsItsScriptFromStandardInput(t *testing.T) {
	s := runners(t, oneRack(2), append([]string{"lmp"}, lab.MPIPrograms...)...)
	must(t, s.Write("in.crystal", []byte("lattice fcc 0.8\nregion cube block 0 5 0 5 0 5\ncreate_box 1 cube\ncreate_atoms 1 box\nmass 1 1\nrun 3\n")))
	if output, err := s.Shell(runMPI + "--ranks 2 -- lmp -log none < in.crystal"); !strings.Contains(output, "on 2 procs for 3 steps with 500 atoms") {
		t.Errorf("LAMMPS printed %s, %v", output, err)
	}
}
