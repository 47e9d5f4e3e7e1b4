//go:build linux

package mover

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// Account is a Unix user whose rights a root probe takes on.
type Account struct {
	UID, GID int
	Groups   []int
}

// folder is the shared folder as one account sees it.
type folder struct {
	root    *os.Root
	account *Account
}

// as runs work with the account's rights to files, so that the kernel checks every access and new files are the account's.
func (f folder) as(work func() error) error {
	if f.account == nil {
		return work()
	}
	groups, err := unix.Getgroups()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err = takeOn(*f.account); err == nil {
		err = work()
	}
	// A thread that keeps the wrong rights must never run anything else.
	if err := takeOn(Account{os.Geteuid(), os.Getegid(), groups}); err != nil {
		return err
	}
	runtime.UnlockOSThread()
	return err
}

// takeOn changes only the calling thread.
func takeOn(account Account) error {
	err := cmp.Or(unix.Setgroups(account.Groups), unix.Setfsgid(account.GID), unix.Setfsuid(account.UID))
	// Those calls report no refusal, except in what the next one returns.
	gid, _ := unix.SetfsgidRetGid(account.GID)
	uid, _ := unix.SetfsuidRetUid(account.UID)
	if err != nil || gid != account.GID || uid != account.UID {
		return failf("the probe cannot take on the rights of user %d", account.UID)
	}
	return nil
}

func (f folder) owner() int {
	if f.account == nil {
		return os.Geteuid()
	}
	return f.account.UID
}

// openRegular opens a file to read. It looks first, since opening a device can be enough to do harm.
func (f folder) openRegular(path string) (file *os.File, found protocol.File, err error) {
	err = f.as(func() error {
		info, err := f.root.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			if file, err = f.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0); err == nil {
				info, err = file.Stat()
			}
		}
		if err != nil {
			return err
		}
		found = protocol.File{Path: path, Size: info.Size(), Mode: info.Mode().Perm(), Modified: info.ModTime().UnixNano()}
		return checkRegular(info)
	})
	if err != nil && file != nil {
		file.Close()
	}
	return file, found, fileError("read", path, err)
}

func checkRegular(info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return nil
}

// fileError makes a failure of the disk permanent. It names the manifest's path, not the one on the node.
func fileError(verb, path string, err error) error {
	if _, isWorded := errors.AsType[permanent](err); err == nil || isWorded {
		return err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return failf("cannot %s %q: %w", verb, path, err)
}
