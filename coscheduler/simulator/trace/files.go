package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/internal/table"
)

const (
	indexName = "index.txt"
	// maxFileBytes limits each file, unpacked.
	maxFileBytes = 4 << 30
)

var suffixes = regexp.MustCompile(`(\.(dim|txt|tar|tgz|gz))+$`)

// ReadFile takes what Read does, a SimGrid trace's index file, or a folder that holds index.txt.
func ReadFile(path string) (t *Trace, err error) {
	path = indexIn(path)
	err = table.ReadFile(path, func(input io.Reader) error {
		t, err = Read(input, maxFileBytes)
		return err
	})
	if errors.Is(err, ErrNoTrace) {
		t, err = readIndexed(path)
	}
	if err != nil {
		return nil, err
	}
	t.Name = nameOf(path)
	return t, nil
}

func indexIn(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, indexName)
	}
	return path
}

func nameOf(path string) string {
	if whole, err := filepath.Abs(path); err == nil && filepath.Base(path) == indexName {
		return filepath.Base(filepath.Dir(whole))
	}
	return cmp.Or(suffixes.ReplaceAllString(filepath.Base(path), ""), filepath.Base(path))
}

func readIndexed(index string) (*Trace, error) {
	paths, err := Listed(index)
	if err != nil {
		return nil, err
	}
	files, failures := make([]*simGridFile, len(paths)), make([]error, len(paths))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		readers.Go(func() error {
			failures[i] = table.ReadFile(path, func(input io.Reader) (err error) {
				files[i], err = readSimGridFile(path, input, maxFileBytes)
				return err
			})
			return failures[i]
		})
	}
	if readers.Wait() != nil {
		return nil, cmp.Or(failures...)
	}
	t, err := joinSimGrid(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", index, err)
	}
	return t, nil
}

// Listed returns the files that an index, or that of a folder, names. Each comes once.
func Listed(index string) (paths []string, err error) {
	index = indexIn(index)
	err = table.ReadFile(index, func(input io.Reader) error {
		text, err := table.Text(input, table.MaxBytes)
		if err != nil {
			return err
		}
		lines, seen := table.NewLines(text), map[string]bool{}
		for lines.Next() {
			name := strings.TrimSpace(string(lines.Bytes()))
			if name == "" || name[0] == '#' || seen[name] {
				continue
			}
			path, found := locate(name, filepath.Dir(index))
			if !found && len(paths) == 0 {
				lines.Failf("there is no file %.80q, so this is no index file; and %w", name, ErrNoTrace)
			} else if !found {
				lines.Failf("there is no file %.200q", path)
			}
			paths, seen[name] = append(paths, path), true
		}
		return lines.Err()
	})
	return paths, err
}

// locate looks beside the index, and then where SimGrid would: in the working directory.
func locate(name, folder string) (string, bool) {
	beside := filepath.Join(folder, name)
	for _, path := range []string{beside, name} {
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return beside, false
}
