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
var installPatterns = []string{"/usr/lib/postgresql/*/bin/postgres", "/usr/pgsql-*/bin/postgres", "/usr/local/pgsql/bin/postgres"}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// ErrNotInstalled means that this machine has no PostgreSQL server that Huddle can use.
var ErrNotInstalled = errors.New("PostgreSQL 14 or later is not installed: install it (on Debian, apt-get install postgresql), or pass --database-url")

// installed maps each usable major version to the directory of its programs.
func installed() map[int]string {
	var programs []string
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		programs = append(programs, matches...)
	}
	if onPath, err := exec.LookPath("postgres"); err == nil {
		if program, err := filepath.EvalSymlinks(onPath); err == nil {
			programs = append(programs, program)
		}
	}
	dirs := map[int]string{}
	for _, program := range programs {
		output, _ := exec.Command(program, "--version").Output()
		if match := versionPattern.FindSubmatch(output); match != nil {
			if major, _ := strconv.Atoi(string(match[1])); major >= oldestVersion {
				dirs[major] = filepath.Dir(program)
			}
		}
	}
	return dirs
}

// Programs returns the directory of the newest PostgreSQL that is installed.
func Programs() (string, error) { return chooseBinaries(installed(), 0) }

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
