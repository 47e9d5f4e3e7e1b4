//go:build linux

package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/probe/measure"
)

const thawPatience = 10 * time.Second

func (t *Trial) await(failure string, check func() error) {
	if err := lab.Await(Patience, check); err != nil {
		t.trouble(fmt.Errorf("%s: %w", failure, err))
	}
}

// Settle waits, once the users are done, until nothing is held or left on any node, and completes the history.
func (t *Trial) Settle() {
	t.await("the cluster did not empty", t.emptied)
	t.await("something was left on a node", func() error {
		notes, err := t.Notes()
		t.record(func(h *History) { h.Notes = notes })
		return errors.Join(err, t.leftovers(), leftCgroups(notes))
	})
}

// Notes returns what the jobs have written so far.
func (t *Trial) Notes() ([]Note, error) {
	text, err := os.ReadFile(t.Path("notes"))
	if err != nil {
		return nil, err
	}
	return parseNotes(string(text[:bytes.LastIndexByte(text, '\n')+1]))
}

// History returns all that has happened up to the last Settle.
func (t *Trial) History() (history History) {
	t.record(func(h *History) { history = *h })
	return history
}

// emptied also clears away what users were never told that they had: reservations, and jobs that wait for input.
func (t *Trial) emptied() error {
	ctx := context.Background()
	held, heldErr := t.API.Reservations(ctx)
	for _, reservation := range held {
		heldErr = errors.Join(heldErr, t.API.Release(ctx, reservation.ID))
	}
	jobs, jobsErr := t.Jobs()
	problems := []error{heldErr, jobsErr}
	t.mu.Lock()
	t.history.Jobs = jobs
	for _, job := range jobs {
		if job.State.IsFinal() {
			continue
		}
		problems = append(problems, fmt.Errorf("%s (job %s) is %s: %s", job.Name, job.ID, job.State, job.Reason))
		if i := slices.IndexFunc(t.history.Submissions, func(s Submission) bool { return s.Name == job.Name && s.Attached && !s.Acknowledged }); i >= 0 {
			t.history.Submissions[i].Cancelling = true
			_, _ = t.API.Cancel(ctx, job.ID) // The next round tries again.
		}
	}
	t.mu.Unlock()
	nodes, err := t.API.Nodes(ctx)
	for _, node := range nodes {
		if node.FreeCPUs != node.CPUs {
			problems = append(problems, fmt.Errorf("%s has only %d free CPUs", node.Name, node.FreeCPUs))
		}
	}
	return errors.Join(append(problems, err)...)
}

// Jobs returns every job that the server has, newest first.
func (c *Cluster) Jobs() (jobs []client.Job, err error) {
	for cursor := ""; ; {
		page, err := c.API.Jobs(context.Background(), "", cursor, client.MaxPage)
		if jobs, cursor = append(jobs, page.Jobs...), page.Next; err != nil || cursor == "" {
			return jobs, err
		}
	}
}

func (c *Cluster) leftovers() (err error) {
	for _, d := range c.Probes {
		others, listErr := d.Others()
		for _, process := range others {
			words, _ := process.CmdLine()
			err = errors.Join(err, fmt.Errorf("%s still has the process %q", d.Host, words))
		}
		if launches := d.Launches(); len(launches) > 0 {
			err = errors.Join(err, fmt.Errorf("%s still has the files of %v", d.Host, launches))
		}
		err = errors.Join(err, listErr)
	}
	return err
}

// Launches returns the folders that a probe keeps for jobs.
func (d *Daemon) Launches() []string {
	folders, _ := filepath.Glob(d.Disk("jobs", "launches", "*"))
	return folders
}

// Others returns the processes on a daemon's host, less the daemon's own.
func (d *Daemon) Others() (others []procfs.Proc, err error) {
	ids, err := d.cluster.Processes(d.Host)
	for _, text := range ids {
		id, _ := strconv.Atoi(text)
		if process, err := procfs.NewProc(id); err == nil && id != d.Process().Pid {
			others = append(others, process)
		}
	}
	return others, err
}

// Cgroups returns the folders that still exist of the cgroups that jobs named in their notes.
func Cgroups(notes []Note) (folders []string) {
	for _, controller := range []string{"cgroup2", "cpu", "cpuset", "memory"} {
		parent, _ := measure.OwnCgroup(controller)
		entries, _ := os.ReadDir(parent.Dir)
		for _, entry := range entries {
			if entry.IsDir() && slices.ContainsFunc(notes, func(note Note) bool { return note.Group == entry.Name() }) {
				folders = append(folders, filepath.Join(parent.Dir, entry.Name()))
			}
		}
	}
	return folders
}

func leftCgroups(notes []Note) error {
	if folders := Cgroups(notes); len(folders) > 0 {
		return fmt.Errorf("the cgroups %v still exist", folders)
	}
	return nil
}

// awaitThaw fails if a process stays frozen or stopped on the host of a probe that was killed.
func (d *Daemon) awaitThaw() error {
	if d.Role != Probe {
		return nil
	}
	parent, _ := measure.OwnCgroup("cgroup2")
	return lab.Await(thawPatience, func() error {
		others, err := d.Others()
		for _, process := range others {
			stat, _ := process.Stat()
			environment, _ := process.Environ()
			if stat.State == "T" || slices.ContainsFunc(environment, func(setting string) bool {
				group, found := strings.CutPrefix(setting, "HUDDLE_GROUP=")
				return found && measure.Cgroup{Dir: filepath.Join(parent.Dir, group)}.Read("cgroup.freeze") == "1"
			}) {
				return fmt.Errorf("process %d (%s) is frozen", process.PID, stat.Comm)
			}
		}
		return err
	})
}
