package cosched

import (
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

const patience = time.Minute

// subject is a real process that holds one end of a TCP connection, and never reads it.
type subject struct {
	*exec.Cmd
	peer           net.Conn
	weight, boosts atomic.Int64
	scans          atomic.Int64
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, d *Driver, launch string, p *policy.Policy, cpus ...int) *subject {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	s := &subject{Cmd: exec.CommandContext(t.Context(), "sleep", "600")}
	s.peer, err = net.Dial("tcp", listener.Addr().String())
	must(t, err)
	conn, err := listener.Accept()
	must(t, err)
	defer conn.Close()
	socket, err := conn.(*net.TCPConn).File()
	must(t, err)
	defer socket.Close()
	s.Stdin = socket
	must(t, s.Start())
	t.Cleanup(func() {
		_ = d.Remove(launch)
		_ = s.Wait()
		s.peer.Close()
	})
	if err := watchSocket(s.Process.Pid, 0); err != nil {
		t.Skip("this user may not copy a child's sockets: ", err)
	}

	s.weight.Store(usualWeight)
	d.Add(launch, Job{Policy: p, CPUs: cpus,
		Processes: func() []int {
			s.scans.Add(1)
			return []int{s.Process.Pid}
		},
		Weigh: func(factor int) error {
			if s.weight.Swap(int64(factor)) != boostedWeight && factor == boostedWeight {
				s.boosts.Add(1)
			}
			return nil
		}})
	return s
}

func (s *subject) send(t *testing.T) {
	_, err := s.peer.Write([]byte("x"))
	must(t, err)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw that ", what)
		}
	}
}

// awaitScans lets the driver tick for a while.
func (s *subject) awaitScans(t *testing.T) {
	t.Helper()
	before := s.scans.Load()
	await(t, "the driver scans", func() bool { return s.scans.Load() >= before+2 })
}

func TestPeriodicBoostFavoursTheJobWithUnreadData(t *testing.T) {
	t.Parallel()
	var d Driver
	quiet, busy := add(t, &d, "quiet", policy.PeriodicBoost, 0, 1), add(t, &d, "busy", policy.PeriodicBoost, 1)
	await(t, "the boost goes round", func() bool { return quiet.boosts.Load() > 1 && busy.boosts.Load() > 1 })

	busy.send(t)
	quiet.peer.Close() // An ended socket is not a message.
	busy.awaitScans(t)
	before := quiet.boosts.Load()
	busy.awaitScans(t)
	if quiet.boosts.Load() != before || quiet.weight.Load() != usualWeight || busy.weight.Load() != boostedWeight {
		t.Errorf("the weights are %d without unread data and %d with", quiet.weight.Load(), busy.weight.Load())
	}

	must(t, d.Remove("quiet"))
	if busy.weight.Load() != usualWeight {
		t.Error("a job that is left alone keeps its boost")
	}
}

func TestAnArrivalBoostsOnceAndIsLeftUnread(t *testing.T) {
	t.Parallel()
	var d Driver
	quiet, busy := add(t, &d, "quiet", policy.Dynamic, 0), add(t, &d, "busy", policy.Dynamic, 0)
	for arrivals := int64(1); arrivals <= 2; arrivals++ {
		busy.send(t)
		await(t, "a boost comes and goes", func() bool { return busy.boosts.Load() >= arrivals && busy.weight.Load() == usualWeight })
	}
	busy.awaitScans(t)
	if quiet.boosts.Load() != 0 || busy.boosts.Load() != 2 {
		t.Errorf("%d boosts for no arrival and %d for two", quiet.boosts.Load(), busy.boosts.Load())
	}

	// The probe holds no copy of the socket, or this would hang. Unread data makes the close a reset.
	must(t, busy.Process.Kill())
	if _, err := io.ReadAll(busy.peer); err == nil {
		t.Error("the data was read")
	}
}

func TestNothingRunsUnlessABoostingPolicySharesACPU(t *testing.T) {
	var d Driver
	add(t, &d, "left", policy.PeriodicBoost, 0)
	add(t, &d, "right", policy.PeriodicBoost, 1)
	for cpu, p := range []*policy.Policy{policy.Gang, policy.Local, policy.SpinYield, policy.SpinBlock, policy.Coordinated} {
		add(t, &d, p.Name, p, 2+cpu)
		add(t, &d, p.Name+" too", p, 2+cpu)
	}
	if d.running {
		t.Error("the driver runs")
	}
}

func TestABoostThatFailsIsReported(t *testing.T) {
	var d Driver
	var attempts atomic.Int64
	job := Job{Policy: policy.PeriodicBoost, CPUs: []int{0}, Processes: func() []int { return nil }, Weigh: func(int) error {
		attempts.Add(1)
		return errors.New("no cpu controller")
	}}
	d.Add("first", job)
	d.Add("second", job)
	await(t, "a boost is tried", func() bool { return attempts.Load() > 0 })
	if err := errors.Join(d.Remove("first"), d.Remove("second")); err == nil || !strings.Contains(err.Error(), "cannot set the job's CPU weight: no cpu controller") {
		t.Errorf("got %v", err)
	}
}
