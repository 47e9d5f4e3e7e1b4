//go:build linux

package shim

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/openmpi"
)

// verdictPatience lets mpirun's own status reach the server first, if that is why a daemon ended early.
const verdictPatience = 5 * time.Second

type mpiState struct {
	session  openmpi.Session
	requests chan string
	daemons  map[int]string
	// daemon takes the daemon's command line, once.
	daemon *os.File
	// idleSince is when the daemon was found to have ended with no rank started.
	idleSince time.Time
}

func (s *shim) startMPI() error {
	session := openmpi.Session{Dir: s.Scratch(), Spec: s.Spec, Interface: s.Interface, Crowded: s.Crowded, SharesMachine: openmpi.SharesMachine(s.Spec)}
	s.mpi.session = session
	if err := s.writeSession(); err != nil {
		return fmt.Errorf("the files for Open MPI cannot be made: %w", err)
	}
	launcher := Rank{Number: protocol.NoRank, CPUs: s.Group.CPUs}
	if s.isHead() {
		path := s.programs[openmpi.Launcher]
		return s.spawn(s.command(path, append([]string{openmpi.Launcher}, session.LauncherArguments()...), session.Settings()), launcher)
	}
	line, err := s.newPipe()
	if err != nil {
		return err
	}
	defer line.read.Close()
	words := openmpi.DaemonCommand()
	command := s.command(words[0], words, session.Settings())
	command.Stdin, s.mpi.daemon = line.read, line.write
	return s.spawn(command, launcher)
}

// writeSession keeps the folder itself from the user, who could otherwise put links where the shim writes.
func (s *shim) writeSession() error {
	session := s.mpi.session
	if err := os.Mkdir(session.Dir, 0o700); err != nil {
		return err
	}
	files := map[string]string{}
	if s.isHead() {
		files = session.LauncherFiles()
		requests, err := s.newNamedPipe(session.Requests())
		if err != nil {
			return err
		}
		s.mpi.requests = make(chan string)
		go func() {
			defer requests.write.Close()
			for lines := bufio.NewScanner(requests.read); lines.Scan(); {
				s.mpi.requests <- lines.Text()
			}
		}()
	}
	for local, rank := range s.Ranks {
		path, text := session.RankScript(rank.Number, s.programs[openmpi.Pinner], rank.CPUs, rankVariables(local, rank))
		files[path] = text
		stdout, stderr := session.Output(rank.Number)
		for _, path := range []string{stdout, stderr} {
			p, err := s.newNamedPipe(path)
			if err != nil {
				return err
			}
			s.output.collect(p, rank.Number, path == stderr)
		}
	}
	for path, text := range files {
		if err := cmp.Or(os.WriteFile(path, []byte(text), 0o600), os.Chown(path, s.User.UID, -1)); err != nil {
			return err
		}
	}
	return cmp.Or(os.Mkdir(session.Work(), 0o700), os.Chown(session.Work(), s.User.UID, -1), os.Chmod(session.Dir, 0o711))
}

func (s *shim) newNamedPipe(path string) (p pipe, err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return p, err
	}
	if p.read, err = os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err != nil {
		return p, err
	}
	if p.write, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		return p, err
	}
	return p, s.User.give(p.read)
}

// noteRequest publishes the daemons together, since mpirun asks for one on every other node.
func (s *shim) noteRequest(line string) {
	host, daemon, ok := s.mpi.session.ParseRequest(line)
	if !ok || s.status.Daemons != nil {
		return
	}
	if s.mpi.daemons == nil {
		s.mpi.daemons = map[int]string{}
	}
	if s.mpi.daemons[host] = daemon; len(s.mpi.daemons) == len(s.Spec.Hosts)-1 {
		s.status.Daemons = s.mpi.daemons
		s.publish()
	}
}

func (s *shim) startDaemon(line string) {
	if s.mpi.daemon != nil {
		fmt.Fprintln(s.mpi.daemon, s.mpi.session.DaemonLine(line)) // A shell that is gone is noticed as any process is.
		s.mpi.daemon.Close()
		s.mpi.daemon = nil
	}
}

// awaitsVerdict reports whether the daemon has ended without starting a rank. mpirun may never notice that.
func (s *shim) awaitsVerdict() bool {
	if s.Spec.MPI && !s.mpi.session.Started() {
		s.mpi.idleSince = time.Now()
	}
	return !s.mpi.idleSince.IsZero()
}

func (s *shim) daemonFailure() error {
	if s.mpi.idleSince.IsZero() || time.Since(s.mpi.idleSince) < verdictPatience {
		return nil
	}
	return errors.New("the daemon of Open MPI ended before it started a rank")
}

func (s *shim) finishMPI() (volumes []protocol.Volume) {
	if s.started.IsZero() {
		return nil
	}
	for _, rank := range s.Ranks {
		volumes = append(volumes, s.mpi.session.Sent(rank.Number, s.User.readFile)...)
	}
	_ = os.RemoveAll(s.Scratch()) // Nothing more can be done about it.
	return volumes
}
