//go:build linux

package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// runMPI plays the server for one job, whose nodes all have this machine's name and address.
func runMPI(t *testing.T, nodes []*node, spec protocol.Spec, hostOf ...int) (statuses []protocol.Status) {
	t.Helper()
	spec.MPI, spec.HostOf, spec.Hosts = true, hostOf, nil
	spec.Env = append(spec.Env, "PATH="+os.Getenv("PATH"))
	for i := range nodes {
		spec.Hosts = append(spec.Hosts, protocol.Host{Name: fmt.Sprintf("gpu.%d.example", i), Peer: protocol.Peer{Address: fmt.Sprintf("127.0.0.%d:1", i+1)}})
	}
	for i, n := range nodes {
		spec.Self = i
		n.launch("a", spec)
	}
	head := nodes[0]
	eventually(t, "mpirun asks for daemons", func() bool { return head.status("a").Daemons != nil || head.status("a").Phase == protocol.Ended })
	for i, line := range head.status("a").Daemons {
		nodes[i].order(protocol.Launch{ID: "a", Phase: protocol.Running, Daemon: line})
	}
	t.Cleanup(func() {
		for i := 0; t.Failed() && i < len(nodes); i++ {
			t.Logf("node %d: %+v\n%q", i, nodes[i].status("a"), nodes[i].output["a"])
		}
	})
	head.await("a", protocol.Ended)
	for _, n := range nodes {
		statuses = append(statuses, n.cancel("a"))
	}
	return statuses
}

func compileRing(t *testing.T) string {
	needPrograms(t, "mpicc", "mpirun")
	program := filepath.Join(publicDir(t), "ring")
	if output, err := exec.Command("mpicc", "-o", program, "testdata/ring.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func TestAnMPIProgramRunsWhereItWasPlaced(t *testing.T) {
	t.Parallel()
	program := compileRing(t)
	for name, newNode := range map[string]func(*testing.T) *node{"self": func(t *testing.T) *node { return newNode(t) }, "submitter": submittersNode} {
		t.Run(name, func(t *testing.T) {
			nodes, hostOf := []*node{newNode(t), newNode(t), newNode(t)}, []int{0, 1, 0, 2, 1}
			spec := script(2, `echo $RANK $HUDDLE_NODE $OMPI_MCA_mpi_yield_when_idle $(taskset -cp $$ | cut -d: -f2) >&2; exec `+program)
			spec.User, spec.Stdin, spec.Env, nodes[0].input = nobody, true, []string{"OMPI_MCA_mpi_yield_when_idle=true"}, []byte("42\n")
			var observed []protocol.Observed
			for _, status := range runMPI(t, nodes, spec, hostOf...) {
				if checkFailure(t, status, 0, ""); status.Traffic != nil {
					observed = append(observed, *status.Traffic)
				}
			}
			volumes := protocol.JoinTraffic(observed)
			for rank, host := range hostOf {
				n, next := nodes[host], (rank+1)%len(hostOf)
				if got, want := n.written("a", int32(rank), false), fmt.Sprintf("rank %d got 42\n", rank); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
				firstCPU := n.Host.Cores[(rank-slices.Index(hostOf, host)+2)/3%len(n.Host.Cores)][0]
				if got, want := n.written("a", int32(rank), true), fmt.Sprintf("%d gpu.%d.example true %d", rank, host, firstCPU); !strings.HasPrefix(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
				if !slices.ContainsFunc(volumes, func(v protocol.Volume) bool {
					return int(v.Src) == rank && int(v.Dst) == next && v.Bytes/10000 == 4
				}) {
					t.Errorf("rank %d sent 40,000 bytes to the next, but the traffic is %v", rank, volumes)
				}
			}
			if _, err := os.Stat(nodes[0].launches["a"].record.Scratch()); err == nil {
				t.Error("the job's shared memory is left")
			}
		})
	}
}

func TestMPIRanksGetTheirArgumentsAndVariablesAsTheyAre(t *testing.T) {
	t.Parallel()
	needPrograms(t, "mpirun", "bash")
	nodes, spec := []*node{newNode(t), newNode(t)}, script(1, "")
	spec.Command = []string{"bash", "-c", `show "$SLURM_JOBID" "$SLURMD_NODENAME" "$@"`, "bash", "", "it's", ":", "--mca", "a", "$b"}
	spec.Env = []string{`BASH_FUNC_show%%=() { printf '[%s]' "$@"; }`, "SLURM_JOBID=7"}
	checkFailure(t, runMPI(t, nodes, spec, 0, 1)[0], 0, "")
	for rank, n := range nodes {
		if got, want := n.written("a", int32(rank), false), "[7][][][it's][:][--mca][a][$b]"; got != want {
			t.Errorf("rank %d printed %q, want %q", rank, got, want)
		}
	}
}

func TestADaemonThatFailsEndsTheJob(t *testing.T) {
	t.Parallel()
	needPrograms(t, "mpirun")
	n, spec := newNode(t), script(1, "true")
	spec.MPI, spec.Hosts, spec.Self, spec.HostOf = true, append(spec.Hosts, spec.Hosts...), 1, []int{0, 1}
	for line, c := range map[string]struct {
		code  int
		words string
	}{"no-such-daemon": {127, "daemon exited with status 127"}, "true": {1, "ended before it started a rank"}} {
		n.launch(line, spec)
		n.order(protocol.Launch{ID: line, Phase: protocol.Running, Daemon: line})
		checkFailure(t, n.await(line, protocol.Ended), c.code, c.words)
	}
}

func TestTheStatusOfMpirunIsTheJobs(t *testing.T) {
	t.Parallel()
	needPrograms(t, "mpirun")
	statuses := runMPI(t, []*node{newNode(t), newNode(t)}, script(1, `[ $RANK = 1 ] && exit 5; exec sleep 600`), 0, 1)
	checkFailure(t, statuses[0], 5, "mpirun exited with status 5")
	checkFailure(t, statuses[1], 0, "")
}
