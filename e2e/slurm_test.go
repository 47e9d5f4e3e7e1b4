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

// startSlurm starts a Slurm whose files are all in the lab, and returns how to give a command its settings.
func startSlurm(t *testing.T, l *lab.Lab) (withSlurm func(words ...string) []string) {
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
	must(t, l.Write("slurm.conf", []byte(strings.NewReplacer("DIR", l.Dir, "HOSTS", strings.Join(l.Hosts, ",")).Replace(slurmConf))))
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
	l := up(t, twoRacks(3), "munged", "slurmctld", "slurmd", "sinfo", "salloc", "srun")
	withSlurm := startSlurm(t, l)
	// The job asks for more tasks than nodes, and for all of their memory. Its steps inherit both.
	found, err := lab.Decode[cluster.Cluster](l.Run(lab.Head,
		withSlurm("salloc", "--nodes=6", "--ntasks-per-node=2", "--mem=200", "./huddle", "survey", "-o", "json")...))
	must(t, err)
	must(t, l.CheckRacks(found))
	awaitGone(t, l, "survey-agent")
}
