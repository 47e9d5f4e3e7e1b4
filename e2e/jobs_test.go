//go:build linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/probe/measure"
)

// runners returns a server whose hosts run jobs on one CPU each.
func runners(t *testing.T, config lab.Config, programs ...string) *lab.Server {
	t.Helper()
	s := serve(t, up(t, config, programs...))
	must(t, s.StartRunners(t.Context(), "--cpus", "1"))
	return s
}

func oneRack(hosts int) lab.Config { return lab.Config{Racks: []int{hosts}, Host: 200} }

func restartRunner(t *testing.T, s *lab.Server, host string) {
	must(t, s.StartProbe(host, "./huddle", "probe", "--run-as", "self", "--cpus", "1"))
}

func awaitState(t *testing.T, s *lab.Server, id string, state client.JobState) client.Job {
	t.Helper()
	job, err := s.AwaitJob(t.Context(), id, state)
	must(t, err)
	return job
}

// waiter is a job with a rank on each host. Each starts a child, and ends when told to.
type waiter struct {
	s  *lab.Server
	id string
}

func startWaiter(t *testing.T, s *lab.Server) waiter {
	id, err := s.Detach("--ranks", fmt.Sprint(len(s.Hosts)), "--", "sh", "-c",
		`sleep 600 & echo $$ $! >>$HUDDLE_JOB_ID.$HUDDLE_NODE; until [ -e $HUDDLE_JOB_ID.end ]; do sleep 0.2; done; echo bye`)
	must(t, err)
	w := waiter{s, id}
	for _, host := range s.Hosts {
		must(t, lab.Await(patience, func() error { return expect(len(w.processes(host)) > 0, "job %s has not started on %s", id, host) }))
	}
	return w
}

// processes returns the ids of every script and child that the job ever started on a host.
func (w waiter) processes(host string) []string {
	text, _ := os.ReadFile(w.s.Path(w.id + "." + host))
	return strings.Fields(string(text))
}

func (w waiter) frozen(t *testing.T, host string) bool {
	cgroups, err := os.ReadFile("/proc/" + w.processes(host)[0] + "/cgroup")
	must(t, err)
	own, _ := measure.OwnCgroup("unified")
	return own.Read(string(cgroups[strings.LastIndexByte(string(cgroups), '/'):len(cgroups)-1])+"/cgroup.freeze") == "1"
}

func expect(holds bool, format string, arguments ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, arguments...)
}

// awaitTurns waits until each job has been seen to run while the other waits.
func awaitTurns(t *testing.T, host string, a, b waiter) {
	t.Helper()
	for _, pair := range [][2]waiter{{a, b}, {b, a}} {
		for deadline := time.Now().Add(patience); pair[0].frozen(t, host) || !pair[1].frozen(t, host); time.Sleep(7 * time.Millisecond) {
			must(t, expect(time.Now().Before(deadline), "job %s never has %s to itself", pair[0].id, host))
		}
	}
}

func TestJobsOutliveAKilledProbe(t *testing.T) {
	s := runners(t, oneRack(2))
	a, b := startWaiter(t, s), startWaiter(t, s)
	for _, host := range s.Hosts {
		awaitTurns(t, host, a, b)
		s.Probes[host].Stop(syscall.SIGKILL)
		must(t, lab.Await(patience, func() error {
			return expect(!a.frozen(t, host) && !b.frozen(t, host), "a job stays frozen on %s", host)
		}))
		restartRunner(t, s, host)
		awaitNode(t, s, host, "alive", isAlive)
		awaitTurns(t, host, a, b)
	}
	_, err := s.Huddle("cancel", a.id)
	must(t, err)
	awaitState(t, s, a.id, client.Cancelled)
	for _, host := range s.Hosts {
		left, err := s.Processes(host)
		must(t, err)
		if started := a.processes(host); len(started) != 2 || slices.Contains(left, started[0]) || slices.Contains(left, started[1]) {
			t.Errorf("the job started %v on %s, which now has %v", started, host, left)
		}
	}
	must(t, s.Write(b.id+".end", nil))
	awaitState(t, s, b.id, client.Succeeded)
}

func TestJobsSwitchAndEndWhileTheServerIsDown(t *testing.T) {
	s := runners(t, oneRack(2))
	a, b := startWaiter(t, s), startWaiter(t, s)
	awaitTurns(t, s.Hosts[1], a, b)
	s.Process.Stop(syscall.SIGKILL)
	for _, host := range s.Hosts {
		awaitTurns(t, host, a, b)
	}
	for _, host := range s.Hosts {
		s.Probes[host].Stop(syscall.SIGKILL)
		restartRunner(t, s, host)
		awaitTurns(t, host, a, b)
	}
	must(t, s.Write(a.id+".end", nil))
	for _, host := range s.Hosts {
		must(t, lab.Await(patience, func() error {
			left, _ := s.Processes(host)
			return expect(!slices.Contains(left, a.processes(host)[1]), "the job's child lives on")
		}))
	}
	back := serve(t, s.Lab)
	awaitState(t, back, a.id, client.Succeeded)
	awaitState(t, back, b.id, client.Running)
	if output, err := back.Huddle("logs", a.id); output != "bye\nbye\n" {
		t.Errorf("the output is %q, %v", output, err)
	}
}

func TestAFailureOnOneNodeEndsTheWholeJobAndNamesTheNode(t *testing.T) {
	s := runners(t, oneRack(2))
	for words, want := range map[string][]string{
		`-- sh -c '[ $HUDDLE_NODE = n1 ] && exit 9; exec sleep 600'`:                                               {"n1", "exited with status 9", "status=9"},
		`--chdir /sys/class/net/only-n0 -- sleep 600`:                                                              {"n1", "the directory /sys/class/net/only-n0", "status=1"},
		`--time-limit 1s -- sleep 600`:                                                                             {"time limit", "status=124"},
		`--memory-per-rank 16MiB -- sh -c '[ $HUDDLE_NODE = n0 ] && head -c 99M /dev/zero | tail; exec sleep 600'`: {"n0", "memory ran out", "status=137"},
	} {
		_, _ = s.Run("n0", "ip", "link", "add", "only-n0", "type", "bridge") // The first time makes it.
		output, err := s.Shell("./huddle run --ranks 2 " + words + " 2>&1 || echo status=$?")
		if err != nil || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(output, part) }) {
			t.Errorf("%s: %q, %v; want %q", words, output, err, want)
		}
	}
}

func TestPlainRanksReadInputAndTheirTrafficIsLearned(t *testing.T) {
	s := runners(t, oneRack(2), "perl")
	must(t, s.Write("relay.pl", []byte(`use IO::Socket::INET; my ($at, $peer) = "$ENV{MASTER_ADDR}:$ENV{MASTER_PORT}";
		if ($ENV{RANK} == 0) { $peer = IO::Socket::INET->new(LocalAddr => $at, Listen => 1)->accept; print $peer (<STDIN>) }
		else { select undef, undef, undef, 0.01 until $peer = IO::Socket::INET->new($at); print read($peer, $_, 1e6), "\n" }
		sleep 2`)))
	output, err := s.Shell("head -c 1000000 /dev/zero | ./huddle run --ranks 2 --label -- perl relay.pl")
	if must(t, err); output != "1: 1000000\n" {
		t.Errorf("the output is %q", output)
	}
	_, seen, err := s.LatestJob(t.Context())
	if must(t, err); !slices.ContainsFunc(seen.Traffic, func(flow client.Flow) bool { return flow.Src == 0 && flow.Dst == 1 && flow.Bytes/1000 == 1000 }) {
		t.Errorf("the traffic is %+v", seen)
	}
}
