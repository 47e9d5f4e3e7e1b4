//go:build linux

package lab

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Binary is the huddle program. Each lab has a copy, as ./huddle.
type Binary []byte

// Build compiles huddle from the module that holds the working directory.
func Build() (Binary, error) {
	dir, err := os.MkdirTemp("", "huddle-build")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "huddle")
	if _, err := output(exec.Command("go", "build", "-o", path, "github.com/huddle-sched/huddle/cmd/huddle")); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
