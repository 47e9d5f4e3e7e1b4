//go:build linux

package shim

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/openmpi"
)

// checked is what was found with the rights of the job's user.
type checked struct {
	dir string
	// programs are paths, by name.
	programs map[string]string
	files    map[int32]*os.File
	err      error
}

func check(job Job) (c checked) {
	c.err = job.User.do(func() (err error) {
		if c.dir = within(job.User.Home, job.Spec.Dir); job.Spec.Dir == "" && checkDir(c.dir) != nil {
			c.dir = "/"
		}
		if err := checkDir(c.dir); err != nil {
			return fmt.Errorf("the directory %s cannot be used: %w", c.dir, err)
		}
		names := []string{job.Spec.Command[0]}
		if job.Spec.MPI {
			names = append(names, openmpi.Launcher, openmpi.Pinner)
		}
		c.programs = map[string]string{}
		for _, name := range names {
			if c.programs[name], err = findProgram(name, c.dir, lookUp(job.Spec.Env, "PATH")); err != nil {
				return err
			}
		}
		defer job.useUmask()()
		c.files, err = openFiles(job, c.dir)
		return err
	})
	return c
}

// useUmask sets the job's until restore. The owner keeps all rights, since the shim may write files of its own meanwhile.
func (j Job) useUmask() (restore func()) {
	const othersRights = 0o077
	if j.Spec.Umask == nil {
		return func() {}
	}
	own := syscall.Umask(*j.Spec.Umask & othersRights)
	return func() { syscall.Umask(own) }
}

// lookUp returns the last value of a variable, which is the one that counts.
func lookUp(env []string, name string) string {
	for _, setting := range slices.Backward(env) {
		if value, found := strings.CutPrefix(setting, name+"="); found {
			return value
		}
	}
	return ""
}

func (s *shim) isHead() bool { return s.Ranks[0].Number == 0 }

func (s *shim) prepare() error {
	if s.err != nil {
		return s.err
	}
	s.output.files = s.files
	if err := s.Group.Create(); err != nil {
		return NodeFault(fmt.Errorf("its cgroups cannot be made: %w", err))
	}
	if s.isHead() {
		listener, err := net.ListenTCP("tcp", nil)
		if err != nil {
			return NodeFault(fmt.Errorf("no port is free for MASTER_PORT: %w", err))
		}
		s.status.Port = listener.Addr().(*net.TCPAddr).Port
		listener.Close()
	}
	s.status.Phase = protocol.Prepared
	s.publish()
	return nil
}

func (s *shim) start(masterPort int) (err error) {
	s.Spec.Env = append(s.Spec.Env, fmt.Sprint("MASTER_PORT=", masterPort), "PWD="+cmp.Or(strings.TrimSuffix(s.dir, "/"), "/"))
	if s.Spec.MPI {
		err = s.startMPI()
	} else {
		err = s.startRanks()
	}
	s.exits = make(chan exit)
	go reap(s.exits)
	s.status.Phase = protocol.Running
	if s.startClock(); err == nil {
		s.publish()
	}
	return err
}

func (s *shim) startRanks() error {
	for local, rank := range s.Ranks {
		command := s.command(s.programs[s.Spec.Command[0]], s.Spec.Command, rankVariables(local, rank))
		if err := s.spawn(command, rank); err != nil {
			return err
		}
	}
	return nil
}

func rankVariables(local int, rank Rank) []string {
	return []string{fmt.Sprint("RANK=", rank.Number), fmt.Sprint("LOCAL_RANK=", local)}
}

func (s *shim) command(path string, words, env []string) *exec.Cmd {
	return &exec.Cmd{Path: path, Args: words, Dir: s.dir, Env: slices.Concat(s.Spec.Env, env),
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Credential: s.User.credential()}}
}

// spawn starts a process whose status counts. The first on rank 0's node gets the job's input.
func (s *shim) spawn(command *exec.Cmd, rank Rank) error {
	stdout, err := s.newPipe()
	if err != nil {
		return err
	}
	s.output.collect(stdout, rank.Number, false)
	stderr, err := s.newPipe()
	if err != nil {
		return err
	}
	s.output.collect(stderr, rank.Number, true)
	command.Stdout, command.Stderr = stdout.write, stderr.write
	if s.Spec.Stdin && s.isHead() && len(s.awaited) == 0 {
		stdin, err := s.newPipe()
		if err != nil {
			return err
		}
		defer stdin.read.Close()
		command.Stdin = stdin.read
		go feed(here, s.moreInput, stdin.write)
	}
	defer s.useUmask()()
	if err := s.Group.Start(command, rank.CPUs); err != nil {
		// The program itself was found before.
		if call, failed := errors.AsType[*os.PathError](err); failed && call.Path == command.Path && errors.Is(err, syscall.ENOENT) {
			err = errors.New("the interpreter that it names is missing, or its #! line ends in a carriage return")
		}
		return failure{exitCannotRun, fmt.Sprintf("the program %s cannot be started: %v", command.Args[0], cause(err))}
	}
	s.awaited[command.Process.Pid] = rank.Number
	return command.Process.Release()
}

// newPipe returns a pipe that is the user's, so that the job can open /dev/stdout.
func (s *shim) newPipe() (p pipe, err error) {
	if p.read, p.write, err = os.Pipe(); err != nil {
		return p, err
	}
	return p, s.User.give(p.read)
}
