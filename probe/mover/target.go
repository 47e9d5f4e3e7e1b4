//go:build linux

package mover

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// keptModes leaves out setuid, setgid, sticky, and others' right to write.
	keptModes      = 0o755
	partialMode    = 0o600
	partialIDBytes = 12
)

// errBusy passes with time, unlike other failures of the disk.
var errBusy = errors.New("another request is writing the same file")

// target is a file to receive. It grows as a partial file beside its place.
type target struct {
	protocol.File
	want
	// exists says that its place holds what may be the same file, to be checked instead of fetched.
	exists bool
	// differs says that it was not.
	differs  bool
	isPlaced bool
}

// partialPath differs for each version of the file and each account, so that none resumes another's.
func (f folder) partialPath(t *target) string {
	id := sha256.Sum256(fmt.Append(nil, path.Base(t.Path), "/", t.Size, t.Modified, f.owner()))
	return path.Join(path.Dir(t.Path), fmt.Sprintf(".huddle-%x.part", id[:partialIDBytes]))
}

func existsError(name string) error {
	return failf("%q exists with other contents: remove it, or ask to overwrite", name)
}

// inspect finds where to fetch a target from, and refuses one that may not be written.
func (f folder) inspect(t *target, overwrite bool) error {
	t.From, t.exists = 0, false
	return fileError("write", t.Path, f.as(func() error {
		switch info, err := f.root.Lstat(t.Path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || !info.Mode().IsRegular():
			return cmp.Or(err, errors.New("something other than a regular file is there"))
		case info.Size() == t.Size && !t.differs && (!overwrite || info.ModTime().UnixNano() == t.Modified):
			t.From, t.exists = t.Size, true
			return nil
		case !overwrite:
			return existsError(t.Path)
		}
		if info, err := f.root.Lstat(f.partialPath(t)); err == nil && f.isOwnPartial(info) && info.Size() <= t.Size {
			t.From = info.Size()
		}
		return nil
	}))
}

// isOwnPartial is false of whatever someone else has put under a partial file's name.
func (f folder) isOwnPartial(info fs.FileInfo) bool {
	details := info.Sys().(*syscall.Stat_t)
	return info.Mode().IsRegular() && info.Mode()&partialMode == partialMode && details.Nlink == 1 && int(details.Uid) == f.owner()
}

// openTarget returns a file that holds the target's first From bytes.
func (f folder) openTarget(t *target) (file *os.File, err error) {
	if t.exists {
		file, _, err = f.openRegular(t.Path)
		return file, err
	}
	err = f.as(func() error {
		partial := f.partialPath(t)
		create := func() { file, err = f.root.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, partialMode) }
		create()
		isOld := errors.Is(err, fs.ErrExist)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if err = f.root.MkdirAll(path.Dir(partial), fs.ModePerm); err == nil {
				create()
			}
		case isOld:
			file, err = f.reopen(partial)
		}
		if err != nil {
			return err
		}
		if err = f.claim(file, t, isOld); err != nil {
			file.Close()
		}
		return err
	})
	if errors.Is(err, errBusy) {
		return nil, fmt.Errorf("%q: %w", t.Path, err)
	}
	return file, fileError("write", t.Path, err)
}

func (f folder) reopen(partial string) (*os.File, error) {
	info, err := f.root.Lstat(partial)
	if err == nil && !f.isOwnPartial(info) {
		return nil, cmp.Or(f.root.Remove(partial), errBusy)
	}
	file, err := f.root.OpenFile(partial, os.O_RDWR|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errBusy
	}
	return file, err
}

// claim locks a partial file, makes sure that it still is one, and cuts it to size.
func (f folder) claim(file *os.File, t *target, isOld bool) error {
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return errBusy
	}
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	switch named, err := f.root.Lstat(f.partialPath(t)); {
	case err != nil || !os.SameFile(opened, named) || (isOld && !f.isOwnPartial(opened)) || opened.Size() < t.From:
		return errBusy
	case opened.Size() > t.From:
		return file.Truncate(t.From)
	}
	return nil
}

func (f folder) removePartial(t *target) {
	_ = f.as(func() error { return f.root.Remove(f.partialPath(t)) }) // There may be none.
}

// place makes a whole file durable, gives it its name, and closes it.
func (f folder) place(t *target, file *os.File, overwrite bool) error {
	defer file.Close()
	if t.exists {
		return nil
	}
	return fileError("write", t.Path, f.as(func() error {
		partial := f.partialPath(t)
		if err := cmp.Or(file.Chmod(t.Mode&keptModes), f.root.Chtimes(partial, time.Time{}, time.Unix(0, t.Modified)), file.Sync()); err != nil {
			return cmp.Or(err, f.root.Remove(partial))
		}
		if err := f.rename(partial, t.Path, overwrite); err != nil {
			return err
		}
		parent, err := f.root.OpenFile(path.Dir(t.Path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer parent.Close()
		return parent.Sync()
	}))
}

// rename links and unlinks unless it may overwrite: a link fails on a name that is taken, on NFS too.
func (f folder) rename(partial, name string, overwrite bool) error {
	if overwrite {
		return f.root.Rename(partial, name)
	}
	err := f.root.Link(partial, name)
	if errors.Is(err, fs.ErrExist) {
		err = failf("%q has appeared meanwhile, and is left as it is", name)
	}
	return cmp.Or(err, f.root.Remove(partial))
}
