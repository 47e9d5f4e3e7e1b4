//go:build linux

// Package gang runs real processes on buffer pools, and switches between them, with no probe and no root.
package gang

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/transport/pool"
)

// Nodes are pools that reach each other over loopback.
type Nodes struct {
	Pools     []*pool.Pool
	listeners []net.Listener
	jobs      []*Job
}

// Up makes so many nodes, each with a pool of its own.
func Up(count, poolBytes int, mode pool.Mode) (*Nodes, error) {
	n := &Nodes{}
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			n.Close()
			return nil, err
		}
		buffers := pool.New(poolBytes, mode)
		n.Pools, n.listeners = append(n.Pools, buffers), append(n.listeners, listener)
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				buffers.Answer(conn)
				conn.Close()
			}
		}()
	}
	return n, nil
}

// Close kills what still runs.
func (n *Nodes) Close() {
	for _, job := range n.jobs {
		job.Signal(syscall.SIGKILL)
		_, _ = job.Wait()
	}
	for _, listener := range n.listeners {
		listener.Close()
	}
}

// Job is a launch on all of the nodes.
type Job struct {
	ID string
	// Env has the variables of each rank.
	Env   [][]string
	Ranks []*exec.Cmd

	nodes *Nodes
	// group is the ranks' process group until they are waited for. One call then reaches them all, as with a cgroup.
	group int
}

// Admit makes a job with a rank on each of hostOf, and starts nothing.
func (n *Nodes) Admit(policy string, hostOf ...int) (*Job, error) {
	job := &Job{ID: fmt.Sprint("job-", len(n.jobs)), nodes: n}
	n.jobs = append(n.jobs, job)
	dial := func(ctx context.Context, host int) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", n.listeners[host].Addr().String())
	}
	var envOf [][]string
	for host, buffers := range n.Pools {
		env, err := buffers.Admit(pool.Launch{ID: job.ID, Policy: policy, HostOf: hostOf, Self: host, User: os.Geteuid(), Dial: dial})
		if err != nil {
			return nil, err
		}
		envOf = append(envOf, env)
	}
	for rank, host := range hostOf {
		job.Env = append(job.Env, append([]string{fmt.Sprint("RANK=", rank)}, envOf[host]...))
	}
	return job, nil
}

// StartRank starts the next rank.
func (j *Job) StartRank(command ...string) error {
	rank, output := exec.Command(command[0], command[1:]...), new(bytes.Buffer)
	rank.Env, rank.Stdout, rank.Stderr = append(os.Environ(), j.Env[len(j.Ranks)]...), output, output
	rank.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true, Pgid: j.group}
	if err := rank.Start(); err != nil {
		return err
	}
	j.Ranks, j.group = append(j.Ranks, rank), cmp.Or(j.group, rank.Process.Pid)
	return nil
}

// Signal signals every rank.
func (j *Job) Signal(signal syscall.Signal) {
	if j.group != 0 {
		_ = syscall.Kill(-j.group, signal)
	}
}

// Wait waits for the ranks, and returns what they printed, in order.
func (j *Job) Wait() (output string, err error) {
	j.group = 0
	for _, rank := range j.Ranks {
		err = errors.Join(err, rank.Wait())
		output += rank.Stdout.(*bytes.Buffer).String()
	}
	j.Orphan()
	if output = strings.TrimSpace(output); err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return output, err
}

// Orphan does to the job what the death of its probes would.
func (j *Job) Orphan() {
	j.eachPool(func(buffers *pool.Pool) { buffers.Remove(j.ID) })
}

func (j *Job) eachPool(do func(*pool.Pool)) {
	for _, buffers := range j.nodes.Pools {
		do(buffers)
	}
}

// Stages adds up the time of each stage of switches.
type Stages struct{ Flush, Freeze, Swap, Thaw time.Duration }

func timed(total *time.Duration, stage func()) {
	began := time.Now()
	stage()
	*total += time.Since(began)
}

// Suspend ends the job's turn.
func (j *Job) Suspend(flushLimit time.Duration, stages *Stages) {
	deadline := time.Now().Add(flushLimit)
	timed(&stages.Flush, func() { j.eachPool(func(buffers *pool.Pool) { buffers.Flush(j.ID, deadline) }) })
	timed(&stages.Freeze, func() {
		j.Signal(syscall.SIGSTOP)
		for _, rank := range j.Ranks {
			for errors.Is(unix.Waitid(unix.P_PID, rank.Process.Pid, nil, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
				continue
			}
		}
	})
	timed(&stages.Swap, func() { j.eachPool(func(buffers *pool.Pool) { buffers.SwapOut(j.ID) }) })
}

// Resume begins the job's turn.
func (j *Job) Resume(stages *Stages) {
	timed(&stages.Swap, func() { j.eachPool(func(buffers *pool.Pool) { buffers.SwapIn(j.ID) }) })
	timed(&stages.Thaw, func() { j.Signal(syscall.SIGCONT) })
}

// Rotate gives running jobs so many turns between them, and leaves them all running.
func Rotate(jobs []*Job, turns int, slice, flushLimit time.Duration) (stages Stages) {
	for _, job := range jobs {
		job.Suspend(flushLimit, new(Stages))
	}
	for turn := range turns {
		job := jobs[turn%len(jobs)]
		job.Resume(&stages)
		for left := unix.NsecToTimespec(int64(slice)); unix.Nanosleep(&left, &left) != nil; {
			continue
		}
		job.Suspend(flushLimit, &stages)
	}
	for _, job := range jobs {
		job.Resume(new(Stages))
	}
	return stages
}
