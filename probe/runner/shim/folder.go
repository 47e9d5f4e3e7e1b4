//go:build linux

package shim

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/spool"
)

const (
	resultFile = "result.json"
	resultRoom = 4096
)

// Folder holds one launch's files. Only the probe's user can read it.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Output has frames for the server.
func (f Folder) Output() spool.Spool { return spool.Spool(f.path("output")) }

// Input has rank 0's standard input.
func (f Folder) Input() spool.Spool { return spool.Spool(f.path("input")) }

// EndInput marks that no more input will come.
func (f Folder) EndInput() error { return os.WriteFile(f.path("input.end"), nil, 0o600) }

func (f Folder) inputEnded() bool {
	_, err := os.Stat(f.path("input.end"))
	return err == nil
}

// ReserveResult sets room aside for the result, which a full disk then cannot lose.
func (f Folder) ReserveResult() error {
	return os.WriteFile(f.path(resultFile), bytes.Repeat([]byte(" "), resultRoom), 0o600)
}

// SaveResult keeps the status of a launch that has ended, without its traffic if that does not fit.
func (f Folder) SaveResult(status protocol.Status) error {
	file, err := os.OpenFile(f.path(resultFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = json.NewEncoder(file).Encode(status); err != nil && status.Traffic != nil {
		status.Traffic = nil
		return f.SaveResult(status)
	}
	return err
}

// Result returns what SaveResult kept.
func (f Folder) Result() (status protocol.Status, found bool) {
	content, _ := os.ReadFile(f.path(resultFile))
	err := json.NewDecoder(bytes.NewReader(content)).Decode(&status)
	return status, err == nil
}

// Complaints returns what the shim wrote to its standard error.
func (f Folder) Complaints() string {
	text, _ := os.ReadFile(f.path("log"))
	return string(text)
}
