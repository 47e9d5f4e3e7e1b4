package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// handoverPatience is how long the processes of an earlier run get to end.
	handoverPatience = time.Minute
	shutdownPatience = 30 * time.Second
	logTailBytes     = 600
)

// prepareDir creates the directory. For root, whom PostgreSQL refuses, it returns the account to use instead.
func prepareDir(dir string) (*syscall.Credential, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil || os.Geteuid() != 0 {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(account.Uid)
			gid, _ := strconv.Atoi(account.Gid)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
		}
	}
	return nil, errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody to run it as")
}

// run removes leftovers, then runs one of PostgreSQL's programs until it or ctx ends.
func (s *Server) run(ctx context.Context, leftovers []string, program string, arguments ...string) error {
	dir, err := s.lockDir(ctx)
	if err != nil {
		return err
	}
	defer dir.Close()
	// The database's account owns the directory, so root follows no link out of it.
	inside, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer inside.Close()
	for _, name := range leftovers {
		if err := inside.RemoveAll(name); err != nil {
			return err
		}
	}
	log, err := inside.OpenFile(logName, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	command := exec.CommandContext(ctx, filepath.Join(s.binaries, program), arguments...)
	command.Dir, command.Env = "/", []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	command.Stdout, command.Stderr, command.ExtraFiles = log, log, []*os.File{dir}
	command.SysProcAttr = childAttributes(s.user)
	command.Cancel = func() error { return command.Process.Signal(fastShutdown) }
	command.WaitDelay = shutdownPatience
	// The signal on a parent's death is tied to the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := command.Run(); err != nil {
		output, _ := inside.ReadFile(logName)
		return fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(string(output[max(0, len(output)-logTailBytes):])))
	}
	return nil
}

const fastShutdown = syscall.SIGINT

// lockDir opens and locks the directory. Every process of a database inherits the
// descriptor, so holding the lock proves that none from an earlier run is left.
func (s *Server) lockDir(ctx context.Context) (*os.File, error) {
	dir, err := os.Open(s.Dir)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < handoverPatience; time.Sleep(readyPoll) {
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return dir, nil
		}
	}
	dir.Close()
	return nil, fmt.Errorf("an earlier PostgreSQL still runs on %s: end it first", s.Dir)
}
