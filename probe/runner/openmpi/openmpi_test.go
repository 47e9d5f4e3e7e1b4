//go:build linux

package openmpi

import (
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/protocol"
)

func TestSettingsFollowThePolicyAndGiveWayToTheJobs(t *testing.T) {
	const yield, network = ompi + "mpi_yield_when_idle", ompi + "btl_tcp_if_include"
	for _, c := range []struct {
		session    Session
		name, want string
	}{
		{Session{Spec: protocol.Spec{Cosched: "gang"}}, yield, "=0"},
		{Session{Spec: protocol.Spec{Cosched: "gang"}, Crowded: true}, yield, "=1"},
		{Session{Spec: protocol.Spec{Cosched: "spin-yield"}}, yield, "=1"},
		{Session{Spec: protocol.Spec{Cosched: "spin-yield", Env: []string{yield + "=0"}}}, yield, ""},
		{Session{Interface: "ib0"}, network, "=ib0"},
		{Session{Interface: "ib0", Spec: protocol.Spec{Env: []string{ompi + "btl_tcp_if_exclude=lo"}}}, network, ""},
		{Session{Spec: protocol.Spec{Cosched: "pb"}}, ompi + "btl", "=tcp,self"},
	} {
		got := ""
		for _, setting := range c.session.Settings() {
			if strings.HasPrefix(setting, c.name+"=") {
				got = strings.TrimPrefix(setting, c.name)
			}
		}
		if got != c.want {
			t.Errorf("%+v has %s%s, want %q", c.session, c.name, got, c.want)
		}
	}
}

func TestADaemonKeepsItsOwnNodesSettingsAndIsRenamedOnASharedMachine(t *testing.T) {
	const (
		four = `orted -mca ess "env" -mca plm "rsh"`
		kept = ` --prtemca prte_hnp_uri "a@0.0;tcp://10.0.0.1:5:24"`
		five = `prted --prtemca ess "env" --prtemca prte_if_include "eth0"` + kept + ` --prtemca prte_tmpdir_base "/dev/shm/head/work"`
	)
	for _, c := range []struct{ head, line, want string }{
		{"203.0.113.1:7703", four, four},
		{"127.0.0.2:7703", four, four},
		{"203.0.113.1:7703", five, `prted --prtemca ess "env"` + kept},
		{"127.0.0.2:7703", five, `export SLURM_JOBID=0 SLURM_NODEID=0 SLURMD_NODENAME=huddlepeer1; prted --prtemca ess slurm` + kept},
	} {
		spec := protocol.Spec{Self: 1, Hosts: []protocol.Host{{Peer: protocol.Peer{Address: c.head}}, {Peer: protocol.Peer{Address: "127.0.0.3:7703"}}}}
		s := Session{Spec: spec, Interface: "ens5", SharesMachine: SharesMachine(spec)}
		if got := s.DaemonLine(c.line); got != c.want {
			t.Errorf("with mpirun on %s, got\n%s, want\n%s", c.head, got, c.want)
		}
	}
}

func FuzzWhatAJobWritesNamesOnlyItsOwnRanksAndHosts(f *testing.F) {
	f.Add("huddlepeer1 orted -mca ess env")
	f.Add("huddlepeer0 orted")
	f.Add("# POINT TO POINT\nE\t1\t0\t5 bytes\t1 msgs sent\nE\t1\t9\t5 bytes\t1 msgs sent\nI\t0\t1\t5 bytes\t1 msgs sent\n")
	s := Session{Spec: protocol.Spec{Hosts: make([]protocol.Host, 2), HostOf: []int{0, 1}}}
	f.Fuzz(func(t *testing.T, text string) {
		if host, _, ok := s.ParseRequest(text); ok && host != 1 {
			t.Errorf("a daemon is asked for on host %d", host)
		}
		sent := s.Sent(1, func(string) ([]byte, error) { return []byte(text), nil })
		if slices.ContainsFunc(sent, func(v protocol.Volume) bool { return v.Src != 1 || v.Dst != 0 }) {
			t.Errorf("rank 1 sent %v", sent)
		}
	})
}
