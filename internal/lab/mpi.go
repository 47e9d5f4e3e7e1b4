//go:build linux

package lab

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

//go:embed programs/mpibench.c
var mpibenchSource []byte

// MPIPrograms are what MPI jobs need beyond a lab.
var MPIPrograms = []string{"mpicc", "mpirun"}

func (l *Lab) compileMPI() error {
	if err := l.Write("mpibench.c", mpibenchSource); err != nil {
		return err
	}
	_, err := output(exec.Command("mpicc", "-O2", "-o", l.Path("mpibench"), l.Path("mpibench.c")))
	return err
}

// Mpirun returns the command, for Head, that runs one rank on each of hosts, in that order.
// The words are further options and a program, which may be ./mpibench (see programs/mpibench.c).
func (l *Lab) Mpirun(hosts []string, words ...string) ([]string, error) {
	if err := l.buildMPI(); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(l.Dir, "ranks-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, strings.Join(hosts, "\n"))
	command := []string{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
		"-np", strconv.Itoa(len(hosts)), "--hostfile", file.Name(), "--map-by", "seq"}
	for _, setting := range [][2]string{
		{"plm_rsh_agent", l.Rsh()}, {"plm_rsh_no_tree_spawn", "1"}, {"routed", "direct"}, {"rtc", "^hwloc"},
		{"orte_tmpdir_base", l.Dir}, {"pml", "ob1,monitoring"}, {"btl", "self,tcp"},
		{"btl_tcp_if_include", "eth0"}, {"oob_tcp_if_include", "eth0"},
		{"mpi_yield_when_idle", "1"}, // There are more ranks than cores.
	} {
		command = append(command, "--mca", setting[0], setting[1])
	}
	return append(command, words...), err
}

// RunMPI runs what Mpirun returns, and returns its output.
func (l *Lab) RunMPI(hosts []string, words ...string) (string, error) {
	command, err := l.Mpirun(hosts, words...)
	if err != nil {
		return "", err
	}
	return l.Run(Head, command...)
}

// TimeMPIBench is RunMPI for ./mpibench, which checks its own data. It fails unless each rank ran on its host.
func (l *Lab) TimeMPIBench(hosts []string, words ...string) (seconds float64, err error) {
	text, err := l.RunMPI(hosts, words...)
	if err != nil {
		return 0, err
	}
	lines := strings.Fields(text)
	if len(lines) != len(hosts)+1 || !slices.Equal(lines[:len(hosts)], hosts) {
		return 0, fmt.Errorf("the ranks should have run on %v, but the job printed %v", hosts, lines)
	}
	return strconv.ParseFloat(lines[len(hosts)], 64)
}
