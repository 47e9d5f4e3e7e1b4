//go:build linux

package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/probe/runner/confine"
)

// mostFileBytes bounds what is read of a file that the job wrote.
const mostFileBytes = 64 << 20

// User is whom a job runs as.
type User struct {
	Name, Home string
	UID, GID   int
	Groups     []int
}

func (u User) isSelf() bool { return u.UID == os.Geteuid() }

func (u User) credential() *syscall.Credential {
	if u.isSelf() {
		return nil
	}
	credential := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	for _, group := range u.Groups {
		credential.Groups = append(credential.Groups, uint32(group))
	}
	return credential
}

// do runs work with the user's rights to files, and no others.
func (u User) do(work func() error) error {
	if u.isSelf() {
		return work()
	}
	// Each of these calls changes the calling thread alone.
	return confine.OnOwnThread(func() error {
		var none [2]unix.CapUserData
		err := cmp.Or(unix.Setgroups(u.Groups), unix.Setfsgid(u.GID), unix.Setfsuid(u.UID),
			unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
		// setfsuid fails in silence, but returns what is in force.
		if now, _ := unix.SetfsuidRetUid(u.UID); err != nil || now != u.UID {
			return fmt.Errorf("cannot act as %s: %w", u.Name, cmp.Or(err, os.ErrPermission))
		}
		return work()
	})
}

// give makes a file of the shim's the user's.
func (u User) give(file *os.File) error {
	if u.isSelf() {
		return nil
	}
	return file.Chown(u.UID, u.GID)
}

// readFile reads a file that the job wrote, which might be anything.
func (u User) readFile(path string) (content []byte, err error) {
	err = u.do(func() error {
		file, err := openNoPipe(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, mostFileBytes))
		return err
	})
	return content, err
}

// openNoPipe refuses a pipe, on which the shim could wait for ever.
func openNoPipe(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|unix.O_NONBLOCK|unix.O_NOCTTY, 0o666)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe != 0 {
		file.Close()
		return nil, cmp.Or(err, errors.New("it is a pipe"))
	}
	return file, nil
}

// checkDir fails unless the caller may work in dir.
func checkDir(dir string) error {
	// The last dot needs the right to search dir, and needs it to be a directory.
	_, err := os.Stat(dir + "/.")
	return cause(err)
}

// findProgram looks for a program as a shell in dir would.
func findProgram(name, dir, searchPath string) (string, error) {
	places := filepath.SplitList(searchPath)
	if strings.Contains(name, "/") {
		places = []string{""}
	}
	var refusal error
	for _, place := range places {
		path, err := exec.LookPath(within(within(dir, place), name))
		if err == nil {
			return path, nil
		}
		// A folder that cannot be searched holds nothing.
		if _, unseen := os.Stat(within(within(dir, place), name)); unseen == nil || (place == "" && errors.Is(unseen, os.ErrPermission)) {
			refusal = cmp.Or(refusal, err)
		}
	}
	if refusal != nil {
		return "", failure{exitCannotRun, fmt.Sprintf("the program %s cannot be run: %v", name, cause(refusal))}
	}
	return "", failure{exitNotFound, fmt.Sprintf("the program %s was not found", name)}
}

// within does not clean the path, since ".." after a link is not the folder before it.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// cause leaves out the path and the call that an error names.
func cause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	if lookup, found := errors.AsType[*exec.Error](err); found {
		return lookup.Err
	}
	return err
}
