//go:build linux

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

const slurmConf = `ClusterName=lab
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/slurm
SlurmctldPidFile=DIR/slurm/head.pid
SlurmdSpoolDir=DIR/slurm/%n
SlurmdPidFile=DIR/slurm/%n.pid
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
DefMemPerCPU=100
NodeName=HOSTS CPUs=2 RealMemory=200
PartitionName=all Nodes=ALL Default=YES State=UP
`

var slurmPrograms = []string{"munged", "slurmctld", "slurmd", "sinfo", "salloc", "srun"}

// startSlurm starts a Slurm whose files are all in the lab, and returns how to give a command its settings.
func startSlurm(t *testing.T, l *lab.Lab, settings ...string) (withSlurm func(words ...string) []string) {
	t.Helper()
	withSlurm = func(words ...string) []string {
		return append([]string{"env", "SLURM_CONF=" + l.Path("slurm.conf")}, words...)
	}
	start := func(host string, words ...string) {
		daemon, err := l.Start(host, withSlurm(words...)...)
		must(t, err)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("%s on %s:\n%s", words[0], host, daemon.Log())
			}
		})
	}
	must(t, os.Mkdir(l.Path("slurm"), 0o755))
	must(t, l.Write("slurm.conf", []byte(strings.NewReplacer("DIR", l.Dir, "HOSTS", strings.Join(l.Hosts, ",")).Replace(slurmConf)+strings.Join(settings, "\n"))))
	must(t, os.WriteFile(l.Path("munge.key"), []byte(rand.Text()+rand.Text()), 0o600))
	start(lab.Head, "munged", "--foreground", "--socket="+l.Path("munge.socket"), "--key-file="+l.Path("munge.key"),
		"--pid-file="+l.Path("munge.pid"), "--seed-file="+l.Path("munge.seed"))
	must(t, lab.Await(patience, func() error {
		_, err := os.Stat(l.Path("munge.socket"))
		return err
	}))
	start(lab.Head, "slurmctld", "-D", "-c")
	for _, host := range l.Hosts {
		start(host, "slurmd", "-D")
	}
	must(t, lab.Await(patience, func() error {
		idle, err := l.Run(lab.Head, withSlurm("sinfo", "--noheader", "--Node", "--responding", "--states=idle", "--format=%N")...)
		if err == nil && !slices.Equal(strings.Fields(idle), l.Hosts) {
			return fmt.Errorf("only %q are idle", idle)
		}
		return err
	}))
	return withSlurm
}

func TestSurveyInsideASlurmAllocation(t *testing.T) {
	l := up(t, twoRacks(3), slurmPrograms...)
	withSlurm := startSlurm(t, l)
	// The job asks for more tasks than nodes, and for all of their memory. Its steps inherit both.
	found, err := lab.Decode[cluster.Cluster](l.Run(lab.Head,
		withSlurm("salloc", "--nodes=6", "--ntasks-per-node=2", "--mem=200", "./huddle", "survey", "-o", "json")...))
	must(t, err)
	must(t, l.CheckRacks(found))
	awaitGone(t, l, "survey-agent")
}

// inAllocation returns how to run a user's command in a job of two tasks on every host.
func inAllocation(t *testing.T, l *lab.Lab) func(words ...string) []string {
	t.Helper()
	withSlurm, with := startSlurm(t, l), asUser(t, l)
	return func(words ...string) []string {
		return withSlurm(with(append([]string{"salloc", fmt.Sprint("--nodes=", len(l.Hosts)), "--ntasks-per-node=2"}, words...)...)...)
	}
}

func TestLaunchInsideASlurmAllocation(t *testing.T) {
	config := twoRacks(3)
	config.Seed = 0
	l := up(t, config, append(slurmPrograms, "mpirun", "mpiexec.mpich")...)
	allocated := inAllocation(t, l)
	checkFile(t, l, allocated, launchfile.Srun, false, "n2", "n1", "n2", "n1", "n5", "n0", "n3", "n4")
	checkOrdered(t, l, landed(t, l, lab.Head, allocated("huddle", "launch", "srun", "./your-program")), 12)
	for launcher, ranks := range map[string]int{"srun -n 6 -m cyclic": 6, "srun -N 4 -n 8": 8, "mpirun": 12, "mpiexec.mpich": 12} {
		words := strings.Fields("huddle launch --cluster " + writeRacks(t, l) + " " + launcher + " ./your-program")
		checkOrdered(t, l, landed(t, l, "n0", allocated(words...)), ranks)
	}
}

func TestTorchrunInsideASlurmAllocation(t *testing.T) {
	l := upWithTorch(t, slurmPrograms...)
	checkOrdered(t, l, landed(t, l, lab.Head, inAllocation(t, l)("huddle", "launch", "--cluster", writeRacks(t, l),
		"srun", "torchrun", "--nnodes=4", "--rdzv_backend=c10d", "--rdzv_endpoint=n0:29400", "your-script.py")), 4)
}

func TestSlurmPutsAJobInOneRackOfTheExportedTopology(t *testing.T) {
	config := twoRacks(3)
	config.Seed, config.Racks = 0, []int{3, 3, 1}
	l := up(t, config, slurmPrograms...)
	// The third rack's host has no probe.
	probed := slices.DeleteFunc(slices.Clone(l.Hosts), func(host string) bool { return l.Rack(host) == "rack2" })
	topology, err := l.Run(lab.Head, "./huddle", "survey", "--rsh", l.Rsh(), "--hosts", strings.Join(probed, ","),
		"-o", "slurm", "--nodes", strings.Join(l.Hosts, ","))
	must(t, err)
	must(t, l.Write("topology.conf", []byte(topology)))
	withSlurm := startSlurm(t, l, "TopologyPlugin=topology/tree")
	asUser(t, l)
	// Without the topology, Slurm would take n0 to n2, one of each rack.
	if hosts := landed(t, l, lab.Head, withSlurm("srun", "--nodes=3", "./your-program")); len(hosts) != 3 || l.Crossings(hosts) > 0 {
		t.Errorf("the job ran on %v, given:\n%s", hosts, topology)
	}
	if hosts := landed(t, l, lab.Head, withSlurm("srun", "--nodes=7", "./your-program")); !slices.Equal(slices.Sorted(slices.Values(hosts)), l.Hosts) {
		t.Errorf("a job for all nodes ran on %v, given:\n%s", hosts, topology)
	}
}

func TestTheExportChangesOnlyWhereANodeHasMoved(t *testing.T) {
	config := twoRacks(4)
	config.Seed = 0
	s, _ := discover(t, up(t, config))
	check := func(first, second string) {
		t.Helper()
		want := fmt.Sprintf("SwitchName=rack-1 Nodes=%s\nSwitchName=rack-2 Nodes=%s\nSwitchName=spine Switches=rack-[1-2]\n", first, second)
		if got, err := s.Huddle("network", "-o", "slurm"); err != nil || got != want {
			t.Errorf("got %v\n%swant\n%s", err, got, want)
		}
	}
	check("n[0,2,4,6]", "n[1,3,5,7]")
	rediscover(t, s)
	check("n[0,2,4,6]", "n[1,3,5,7]")
	must(t, s.Move("n0", s.Rack("n1")))
	rediscover(t, s)
	check("n[2,4,6]", "n[0-1,3,5,7]")
}
