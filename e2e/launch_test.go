//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
)

const (
	// labSSH lets launchers reach a host, by name or address, with no settings of their own.
	labSSH = `#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$(grep -w "$1" /etc/hosts) && shift && exec %s "${host#* }" "$@"
`
	// sayWhere lingers, since Open MPI 5 can hang when a rank ends while others are being started.
	sayWhere = "#!/bin/sh\necho \"rank ${RANK-${OMPI_COMM_WORLD_RANK-${PMI_RANK-$SLURM_PROCID}}} on $(hostname)\"\nsleep 0.3\n"
	// torchSayWhere prints the rank that the process has once it has met the others.
	torchSayWhere = `import os, socket, torch.distributed as group
group.init_process_group("gloo")
os.write(1, f"rank {group.get_rank()} on {socket.gethostname()}\n".encode())
group.barrier()
`
)

// asUser prepares a lab for launchers, and returns how to give a command the environment of a user's shell there.
func asUser(t *testing.T, l *lab.Lab) func(words ...string) []string {
	t.Helper()
	for name, content := range map[string]string{"ssh": fmt.Sprintf(labSSH, l.Rsh()), "your-program": sayWhere, "your-script.py": torchSayWhere} {
		must(t, l.Write(name, []byte(content)))
	}
	return func(words ...string) []string {
		return append([]string{"env", "PATH=" + l.Dir + ":" + os.Getenv("PATH"), "XDG_DATA_HOME=" + l.Path("data"), "TMPDIR=" + l.Dir,
			"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_mpi_yield_when_idle=1",
			"OMPI_MCA_rtc=^hwloc",          // Daemons on one machine would fight over hwloc's shared memory.
			"PET_REDIRECTS=1", "PET_TEE=1", // PyTorch 1.13 cannot read its own defaults for these under Python 3.11.
		}, words...)
	}
}

var whereLine = regexp.MustCompile(`rank (\d+) on (\S+)`)

// landed runs a job, and returns the host that each rank reported.
func landed(t *testing.T, l *lab.Lab, from string, command []string) []string {
	t.Helper()
	output, err := l.Run(from, append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, command...)...)
	t.Log(output)
	must(t, err)
	lines := whereLine.FindAllStringSubmatch(output, -1)
	hosts := make([]string, len(lines))
	for _, line := range lines {
		if rank, _ := strconv.Atoi(line[1]); rank < len(hosts) {
			hosts[rank] = line[2]
		}
	}
	return hosts
}

// checkFile saves the hosts in a format, and gives the printed command to a shell on n1.
func checkFile(t *testing.T, l *lab.Lab, with func(...string) []string, format launchfile.Format, byAddress bool, hosts ...string) {
	t.Helper()
	var nodes []cluster.Node
	for _, host := range l.Hosts {
		nodes = append(nodes, cluster.Node{Name: host, Address: l.Address(host)})
	}
	file, err := format.Write(launchfile.Job{Hosts: launchfile.Locate(hosts, nodes), ByAddress: byAddress})
	must(t, err)
	must(t, l.Write(file.Name, []byte(file.Text)))
	command := strings.Replace(file.Command, "mpiexec", "mpiexec.mpich", 1)
	if got := landed(t, l, "n1", with("sh", "-c", command)); !slices.Equal(got, hosts) {
		t.Errorf("%s: the ranks ran on %v, not on %v", command, got, hosts)
	}
}

// checkOrdered fails unless so many ranks ran, and left their rack as seldom as can be.
func checkOrdered(t *testing.T, l *lab.Lab, hosts []string, ranks int) {
	t.Helper()
	if len(hosts) != ranks || slices.Contains(hosts, "") || l.Crossings(hosts) != len(l.Racks()) {
		t.Errorf("the ranks ran on %v, of the racks %v", hosts, l.Racks())
	}
}

// inTurn has two racks of two, whose hosts alternate.
func inTurn() lab.Config {
	config := twoRacks(2)
	config.Seed = 0
	return config
}

// writeRacks saves the true racks as a topology.conf.
func writeRacks(t *testing.T, l *lab.Lab) (file string) {
	t.Helper()
	var text []byte
	for _, hosts := range l.Racks() {
		text = fmt.Appendf(text, "SwitchName=%s Nodes=%s\n", l.Rack(hosts[0]), strings.Join(hosts, ","))
	}
	must(t, l.Write("racks.conf", text))
	return "racks.conf"
}

func TestLaunchFilesKeepTheOrder(t *testing.T) {
	l := up(t, inTurn(), "mpirun", "mpiexec.mpich")
	with := asUser(t, l)
	checkFile(t, l, with, launchfile.OpenMPI, false, "n2", "n1", "n2", "n1")
	checkFile(t, l, with, launchfile.OpenMPI, true, "n2", "n0", "n2", "n0")
	for _, byAddress := range []bool{false, true} {
		checkFile(t, l, with, launchfile.Rankfile, byAddress, "n2", "n1", "n3", "n0")
		checkFile(t, l, with, launchfile.MPICH, byAddress, "n2", "n2", "n1", "n2", "n0", "n1")
	}
}

func TestLaunchSurveysFirst(t *testing.T) {
	config := twoRacks(3)
	config.Seed = 0
	l := up(t, config, "mpirun", "mpiexec.mpich")
	with := asUser(t, l)
	var hostfile []byte
	for _, host := range l.Hosts {
		hostfile = fmt.Appendln(hostfile, l.Address(host), "slots=2")
	}
	must(t, l.Write("nodes", hostfile))
	checkOrdered(t, l, landed(t, l, "n1", with("huddle", "launch", "mpirun", "--hostfile", "nodes", "--map-by", "node", "./your-program")), 12)
	checkOrdered(t, l, landed(t, l, lab.Head, with("huddle", "launch", "--", "mpiexec.mpich", "-hosts", strings.Join(l.Hosts, ","), "./your-program")), 6)
	awaitGone(t, l, "survey-agent")
}

func TestLaunchUsesWhatItRecorded(t *testing.T) {
	l := up(t, inTurn(), lab.MPIPrograms...)
	// Pairs of ranks talk, and the seed makes them others than an all-reduce would keep together.
	job, err := l.Mpirun(l.Hosts, "-x", "CLIQUE=2", "-x", "CLIQUE_SEED=1", "./mpibench", "pairs", "65536", "1")
	must(t, err)
	launch := func(flags ...string) []string {
		output, err := l.Run(lab.Head, slices.Concat([]string{"./huddle", "launch", "--cluster", writeRacks(t, l)}, flags, job)...)
		must(t, err)
		return strings.Fields(output)[:len(l.Hosts)]
	}
	before, after := launch("--record"), launch()
	recorded, err := traffic.ReadFile(l.Path("huddle-traffic-mpibench-4.csv"))
	must(t, err)
	heaviest := slices.MaxFunc(recorded.Flows, func(a, b traffic.Flow) int { return int(a.Bytes - b.Bytes) })
	together := func(hosts []string) bool { return l.Rack(hosts[heaviest.Src]) == l.Rack(hosts[heaviest.Dst]) }
	if together(before) || !together(after) {
		t.Errorf("ranks %d and %d talk; they ran on %v, and then on %v", heaviest.Src, heaviest.Dst, before, after)
	}
}

// upWithTorch skips even in CI, since PyTorch is too large to ask for.
func upWithTorch(t *testing.T, programs ...string) *lab.Lab {
	t.Helper()
	if _, err := exec.LookPath("torchrun"); err != nil {
		t.Skip("torchrun is not installed")
	}
	return up(t, inTurn(), programs...)
}

func TestTorchrunKeepsTheOrder(t *testing.T) {
	l := upWithTorch(t)
	with := asUser(t, l)
	checkFile(t, l, with, launchfile.Torchrun, false, "n3", "n3", "n0", "n0")
	checkOrdered(t, l, landed(t, l, lab.Head, with("huddle", "launch", "--cluster", writeRacks(t, l), "--",
		"torchrun", "--nnodes=4", "--rdzv_backend=c10d", "--rdzv_endpoint=n0:29400", "your-script.py")), 4)
}

func TestLaunchEndsWhatItStartedOnOtherHosts(t *testing.T) {
	l := up(t, inTurn())
	with := asUser(t, l)
	must(t, l.Write("torchrun", []byte("#!/bin/sh\necho started\ncase $* in *rank=3*fail) exit 7; esac\nexec sleep 600\n")))
	command := with("huddle", "launch", "--cluster", writeRacks(t, l), "torchrun", "--nnodes=4")
	if _, err := l.Run(lab.Head, append(command, "fail")...); err == nil || !strings.Contains(err.Error(), "exit status 7") {
		t.Errorf("one node failed with 7, and the launch with %v", err)
	}
	awaitGone(t, l, anyProcess)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		launch, err := l.Start(lab.Head, append(command, "wait")...)
		must(t, err)
		must(t, lab.Await(patience, func() error {
			if strings.Count(launch.Log(), "started") < len(l.Hosts) {
				return fmt.Errorf("not all have started:\n%s", launch.Log())
			}
			return nil
		}))
		launch.Stop(signal)
		awaitGone(t, l, anyProcess)
	}
}
