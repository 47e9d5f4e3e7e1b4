package traffic

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/internal/table"
)

// profileName matches the file that Open MPI writes for a rank, and captures its prefix.
var profileName = regexp.MustCompile(`^(.*)\.\d+\.prof(?:\.gz)?$`)

// ReadFile adds up the traffic of files that Read takes. A path may also be the prefix
// that was given to Open MPI's pml_monitoring_filename, or a folder with one run's files.
func ReadFile(paths ...string) (*Matrix, error) {
	if len(paths) == 0 {
		return nil, errors.New("no traffic file was given")
	}
	var sum collector
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := table.ReadFile(file, sum.read); err != nil {
				return nil, err
			}
		}
	}
	matrix, err := sum.finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", paths[0], err)
	}
	return matrix, nil
}

// expand lists the files that a path stands for.
func expand(path string) ([]string, error) {
	info, err := os.Stat(path)
	// A prefix is often also the name of the program, so it comes first.
	if _, noProfile := os.Stat(path + ".0.prof"); err != nil || noProfile == nil {
		// If the folder cannot be listed, opening the path gives the better error.
		if runs, _ := profilesByPrefix(filepath.Dir(path)); runs[filepath.Base(path)] != nil {
			return runs[filepath.Base(path)], nil
		}
	}
	if err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	runs, err := profilesByPrefix(path)
	if err != nil {
		return nil, err
	}
	switch prefixes := slices.Sorted(maps.Keys(runs)); len(prefixes) {
	case 0:
		return nil, fmt.Errorf("%s: the folder has no files named PREFIX.RANK.prof", path)
	case 1:
		return runs[prefixes[0]], nil
	default:
		return nil, fmt.Errorf("%s: the folder holds several runs: name one, such as %s or %s",
			path, filepath.Join(path, prefixes[0]), filepath.Join(path, prefixes[1]))
	}
}

func profilesByPrefix(folder string) (map[string][]string, error) {
	entries, err := os.ReadDir(folder)
	runs := map[string][]string{}
	for _, entry := range entries {
		// macOS leaves a "._" file beside each one that it copies.
		if parts := profileName.FindStringSubmatch(entry.Name()); parts != nil && !strings.HasPrefix(entry.Name(), "._") {
			runs[parts[1]] = append(runs[parts[1]], filepath.Join(folder, entry.Name()))
		}
	}
	return runs, err
}
