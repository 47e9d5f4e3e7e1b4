package server

import (
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/internal/datadir"
)

// localLink leads to the admin token of the server that this user started last.
func localLink() string { return datadir.Default("local.token") }

// MarkLocal lets this user's commands find the server, wherever its data directory is, until unmark is called.
// It is a convenience, so a home that cannot be written is no failure.
func (s *Server) MarkLocal() (unmark func()) {
	target, _ := filepath.Abs(s.dir.Path(AdminTokenFile))
	_ = os.MkdirAll(filepath.Dir(localLink()), 0o700)
	_ = os.Remove(localLink())
	_ = os.Symlink(target, localLink())
	return func() {
		if current, _ := os.Readlink(localLink()); current == target {
			_ = os.Remove(localLink())
		}
	}
}

// LocalToken returns the admin token of this user's local server, and the file that it is in.
func LocalToken() (token, path string, err error) {
	for _, path = range []string{localLink(), filepath.Join(DefaultConfig().DataDir, AdminTokenFile)} {
		var text []byte
		if text, err = os.ReadFile(path); err == nil {
			return string(text), path, nil
		}
	}
	return "", path, err
}
