package postgres

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const oldestVersion = 14

// Distributions keep the server's programs off PATH.
var installPatterns = []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin"}

// The first number in what a program or a server says of its version is the major one.
var majorPattern = regexp.MustCompile(`\d+`)

// ErrNotInstalled means that this machine has no PostgreSQL server that Huddle can use.
var ErrNotInstalled = errors.New("PostgreSQL 14 or later is not installed: install it (on Debian, apt-get install postgresql), or pass --database-url")

// installed maps each usable major version of a program to its directory.
func installed(name string) map[int]string {
	var programs []string
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(filepath.Join(pattern, name))
		programs = append(programs, matches...)
	}
	if onPath, err := exec.LookPath(name); err == nil {
		// Debian's links lead to a wrapper, which the patterns make needless.
		if program, err := filepath.EvalSymlinks(onPath); err == nil && filepath.Base(program) == name {
			programs = append(programs, program)
		}
	}
	dirs := map[int]string{}
	for _, program := range programs {
		output, _ := exec.Command(program, "--version").Output()
		if major, _ := strconv.Atoi(string(majorPattern.Find(output))); major >= oldestVersion {
			dirs[major] = filepath.Dir(program)
		}
	}
	return dirs
}

// Programs returns the directory of the newest PostgreSQL that is installed.
func Programs() (string, error) { return chooseBinaries(installed("postgres"), 0) }

// chooseBinaries returns the programs that wrote the data, or the newest when there is no data (version 0).
func chooseBinaries(dirs map[int]string, dataVersion int) (string, error) {
	newest := 0
	for major := range dirs {
		newest = max(newest, major)
	}
	switch {
	case newest == 0:
		return "", ErrNotInstalled
	case dataVersion == 0:
		return dirs[newest], nil
	case dirs[dataVersion] == "":
		return "", fmt.Errorf("the database was written by PostgreSQL %d, but %d is installed: install %d again, and move the data over with huddle backup and restore, or with pg_upgrade",
			dataVersion, newest, dataVersion)
	}
	return dirs[dataVersion], nil
}
