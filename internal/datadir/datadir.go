// Package datadir keeps a server's or a probe's files: private, locked, and written whole.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Dir is a data directory that this process alone uses.
type Dir struct {
	path string
	lock *os.File
}

// Default returns the usual place for a role's files.
func Default(role ...string) string {
	base := "/var/lib"
	if home, err := os.UserHomeDir(); os.Getenv("XDG_DATA_HOME") != "" {
		base = os.Getenv("XDG_DATA_HOME")
	} else if err == nil && os.Geteuid() != 0 {
		base = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(append([]string{base, "huddle"}, role...)...)
}

// Open creates the directory if need be, and locks it until Close or the end of the process.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("data directory: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("data directory: %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("another huddle is using %s: stop it, or give this one its own --data-dir", path)
		}
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &Dir{path: path, lock: lock}, nil
}

// Close releases the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Path returns the path of a file in the directory.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// Write replaces a file in the directory, as WriteFile does.
func (d *Dir) Write(name string, content []byte) error { return WriteFile(d.Path(name), content) }

// WriteFile replaces a file with one of mode 0600. A reader or a crash sees all of the old content or all of the new.
func WriteFile(path string, content []byte) error {
	return WriteStream(path, func(file io.Writer) error {
		_, err := file.Write(content)
		return err
	})
}

// WriteStream is WriteFile for content that write produces. If that fails, the old file stays.
func WriteStream(path string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Keep returns a file's content, first writing what create gives if there is no such file.
func (d *Dir) Keep(name string, create func() []byte) ([]byte, error) {
	content, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		content = create()
		err = d.Write(name, content)
	}
	return content, err
}
