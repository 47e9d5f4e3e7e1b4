//go:build linux

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
)

// Violations returns every broken promise in a history. It shares no logic with the server or the probes.
func (h History) Violations() []string {
	violations := slices.Clone(h.Troubles)
	listed, runs := map[string][]client.Job{}, h.runs()
	for _, job := range h.Jobs {
		listed[job.Name] = append(listed[job.Name], job)
	}
	for _, s := range h.Submissions {
		if wrong := h.judge(s, listed[s.Name], runs[s.Name]); wrong != "" {
			violations = append(violations, s.Name+" "+wrong)
		}
	}
	for _, hold := range h.Holds {
		if hold.Lost {
			violations = append(violations, "reservation "+hold.ID+" was acknowledged, and is lost")
		}
	}
	overbookings, _ := h.replay()
	return append(violations, overbookings...)
}

// run is one rank's life, as far as it wrote of it.
type run struct {
	node     string
	from, to time.Time
	starts   int
	ended    bool
}

// runs are by job's name and rank.
func (h History) runs() map[string]map[int]run {
	runs := map[string]map[int]run{}
	for _, note := range h.Notes {
		if runs[note.Name] == nil {
			runs[note.Name] = map[int]run{}
		}
		r := runs[note.Name][note.Rank]
		if note.Event == "start" {
			r.node, r.from, r.starts = note.Node, note.At, r.starts+1
		}
		r.to, r.ended = note.At, note.Event == "end"
		runs[note.Name][note.Rank] = r
	}
	return runs
}

func (h History) judge(s Submission, jobs []client.Job, runs map[int]run) (wrong string) {
	for rank, r := range runs {
		if r.starts > 1 {
			return fmt.Sprintf("started twice: rank %d did %d times", rank, r.starts)
		}
	}
	switch {
	case len(jobs) > 1:
		return fmt.Sprintf("was submitted once, and is jobs %s and %s", jobs[0].ID, jobs[1].ID)
	case len(jobs) == 0 && (s.Acknowledged || len(runs) > 0):
		return "was acknowledged or ran, and is lost"
	case len(jobs) == 0:
		return ""
	}
	job := jobs[0]
	switch {
	case !job.State.IsFinal():
		return "never ended"
	case s.Acknowledged && s.Told != job.State, s.Cancelled && job.State != client.Cancelled, !s.Cancelling && job.State == client.Cancelled:
		return fmt.Sprintf("is %s, which is not what its submitter asked or was told (%s)", job.State, s.Told)
	case job.State == client.Failed && !h.explains(s, job):
		return fmt.Sprintf("(job %s) failed, and no fault explains why: %s", job.ID, job.Reason)
	}
	for rank := range s.Ranks {
		r, output, whole := runs[rank], s.Output[rank], s.wholeOutput(rank)
		switch succeeded := job.State == client.Succeeded; {
		case r.starts > 0 && (rank >= len(job.Hosts) || r.node != job.Hosts[rank]):
			return fmt.Sprintf("ran rank %d on %s, and is listed on %v", rank, r.node, job.Hosts)
		case succeeded && (!r.ended || s.Status != 0):
			return fmt.Sprintf("succeeded, and rank %d did not", rank)
		case !strings.HasPrefix(whole, output) || succeeded && s.Acknowledged && output != whole && !h.wasAway(job.Hosts[rank], r):
			return fmt.Sprintf("(job %s) printed %d lines on rank %d, and its reader got %q", job.ID, s.Lines, rank, output)
		}
	}
	return ""
}

// Neither is a node down, nor its output given up, before it has been out of reach for this long.
const longAbsence = 30 * time.Second

// wasAway reports whether a node's faults, with those of the servers and the database, may have kept it out of reach
// for a long time on end that touches a run.
func (h History) wasAway(node string, r run) bool {
	// A moment between two faults may be too short to get back in touch.
	const reconnection = 5 * time.Second
	faults := slices.DeleteFunc(slices.Clone(h.Faults), func(f Inflicted) bool {
		return f.Role == Probe && f.Host != node || f.Kind == StepClock || f.Kind == CutGossip
	})
	slices.SortFunc(faults, func(a, b Inflicted) int { return a.From.Compare(b.From) })
	var from, to time.Time
	var ownFault bool
	for _, f := range faults {
		if f.From.After(to) {
			from, ownFault = f.From, false
		}
		if end := f.To.Add(reconnection); end.After(to) {
			to = end
		}
		if ownFault = ownFault || f.Host == node; ownFault && to.Sub(from) > longAbsence && (r.starts == 0 || from.Before(r.to.Add(reconnection)) && to.After(r.from)) {
			return true
		}
	}
	return false
}

// explains reports whether a job had cause to fail: its own status, a node that was lost, or output with nowhere to go.
func (h History) explains(s Submission, job client.Job) bool {
	if job.ExitCode != nil && *job.ExitCode == s.Status {
		return s.Status != 0
	}
	return slices.ContainsFunc(job.Hosts, func(node string) bool {
		hadFullDisk := slices.ContainsFunc(h.Faults, func(f Inflicted) bool { return f.Host == node && f.Kind == FullDisk })
		return job.Reason == node+" went down" && h.wasAway(node, run{}) ||
			hadFullDisk && strings.HasPrefix(job.Reason, "on "+node+", the output cannot be written")
	})
}

// change is a CPU that begins or ceases to be used.
type change struct {
	at        time.Time
	by        int
	user      string
	exclusive bool
}

// replay goes through each node's use in time. It also counts the jobs that began beside more ranks than there are CPUs.
func (h History) replay() (overbookings []string, timeShared int) {
	changes := map[string][]change{}
	use := func(node string, from, to time.Time, user string, exclusive bool) {
		if from.Before(to) {
			changes[node] = append(changes[node], change{from, 1, user, exclusive}, change{to, -1, user, exclusive})
		}
	}
	runs := h.runs()
	for _, s := range h.Submissions {
		for _, r := range runs[s.Name] {
			use(r.node, r.from, r.to, s.Name, s.Exclusive)
		}
	}
	for _, hold := range h.Holds {
		for _, node := range hold.Hosts {
			use(node, hold.From, hold.To, "reservation "+hold.ID, true)
		}
	}
	sharers := map[string]bool{}
	for _, node := range slices.Sorted(maps.Keys(changes)) {
		slices.SortFunc(changes[node], func(a, b change) int { return a.at.Compare(b.at) })
		taken, users := map[bool]int{}, map[string]int{}
		for _, c := range changes[node] {
			taken[c.exclusive] += c.by
			if users[c.user] += c.by; users[c.user] == 0 {
				delete(users, c.user)
			}
			if c.by > 0 && Slots*taken[true]+taken[false] > Slots*CPUs {
				overbookings = append(overbookings, fmt.Sprintf("a CPU of %s was given twice at %s, among %v", node, c.at.Format(time.StampMilli), users))
			} else if c.by > 0 && taken[true]+taken[false] > CPUs {
				sharers[c.user] = true
			}
		}
	}
	return overbookings, len(sharers)
}

// TimeShared counts the jobs that were seen to begin on CPUs that others had.
func (h History) TimeShared() int {
	_, count := h.replay()
	return count
}
