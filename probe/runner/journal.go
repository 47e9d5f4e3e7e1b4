//go:build linux

package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/gang"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

// A launch has a folder from before its shim starts until the server has its result. No shim is ever started in an old one.
const (
	launchesDir  = "launches"
	recordFile   = "launch.json"
	ordersFile   = "orders.json"
	estimateFile = "clock.json"
)

// record is what a restarted probe needs of a launch. It has no environment.
type record struct {
	shim.Job
	// Shift is where the node's CPUs began among the machine's.
	Shift int
}

type savedEstimate struct {
	Reference string
	gang.Estimate
}

func (r *Runner) folder(launch string) shim.Folder {
	return shim.Folder(filepath.Join(r.Dir, launchesDir, launch))
}

func recordPath(folder shim.Folder) string { return filepath.Join(string(folder), recordFile) }

func writeRecord(folder shim.Folder, entry record) error {
	if err := os.Mkdir(string(folder), 0o700); err != nil {
		return err
	}
	entry.Spec.Env = nil
	return cmp.Or(folder.ReserveResult(), writeJSON(recordPath(folder), entry))
}

// syncRecord makes the record outlast a crash of the machine.
func syncRecord(folder shim.Folder) error {
	for _, path := range []string{recordPath(folder), string(folder), filepath.Dir(string(folder))} {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := cmp.Or(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// save keeps what matters only while jobs live, and so need not outlast the machine.
func (r *Runner) save(name string, value any) {
	if err := writeJSON(filepath.Join(r.Dir, name), value); err != nil {
		r.Log.Warn("cannot write the journal", "cause", err)
	}
}

func (r *Runner) saveEstimate(reference string, estimate gang.Estimate) {
	r.save(estimateFile, savedEstimate{reference, estimate})
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func readJSON(path string, value any) bool {
	content, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(content, value) == nil
}

// adopt takes up every launch that has a folder, and waits to hear how each stands.
func (r *Runner) adopt() error {
	entries, err := os.ReadDir(filepath.Join(r.Dir, launchesDir))
	if err != nil || len(entries) == 0 {
		return err
	}
	if readJSON(filepath.Join(r.Dir, ordersFile), &r.obeyed) {
		r.switcher.SetTimetable(r.obeyed.Timetable)
	}
	var adopted []*launch
	for _, entry := range entries {
		l := r.newLaunch(entry.Name())
		l.wish.Share = gang.Share(r.obeyed.Timetable, l.id)
		readJSON(recordPath(l.folder), &l.record)
		adopted = append(adopted, l)
	}
	for _, l := range adopted {
		r.workers.Go(func() { l.tend(l.attach) })
	}
	ctx, cancel := context.WithTimeout(r.ctx, adoptPatience)
	defer cancel()
	for _, l := range adopted {
		select {
		case <-l.heard:
		case <-ctx.Done():
		}
	}
	// A running job shows that the machine, and so its clock, has not restarted.
	var saved savedEstimate
	if r.holds(protocol.Running) && readJSON(filepath.Join(r.Dir, estimateFile), &saved) {
		r.switcher.Restore(saved.Reference, saved.Estimate)
	}
	return nil
}

func (r *Runner) holds(phase protocol.Phase) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.launches {
		if l.status.Phase == phase {
			return true
		}
	}
	return false
}
