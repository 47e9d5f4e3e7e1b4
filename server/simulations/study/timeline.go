package study

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

// maxSpans keeps a timeline small enough for a browser. A study's runs share it equally.
const maxSpans = 1_000_000

// Timeline is what each CPU did in each run or, for a log, when each job ran.
type Timeline struct {
	study *Study
	runs  []runTimeline
}

type runTimeline struct {
	tracks []track
	// room is how many more spans the run may have, and cutAt when it first had no room for one.
	room  int
	cutAt time.Duration
}

type track struct {
	name  string
	spans []span
}

type span struct {
	job        string
	rank       int
	activity   string
	start, end time.Duration
}

func (t *Timeline) prepare(s *Study) {
	if t != nil {
		t.study, t.runs = s, slices.Repeat([]runTimeline{{room: maxSpans / len(s.runs)}}, len(s.runs))
	}
}

// add joins a span to the last if it is more of the same.
func (r *runTimeline) add(track int, next span) {
	spans := r.tracks[track].spans
	switch last := len(spans) - 1; {
	case r.room == 0:
		r.cutAt = cmp.Or(r.cutAt, next.start)
	case last >= 0 && spans[last] == span{next.job, next.rank, next.activity, spans[last].start, next.start}:
		spans[last].end = next.end
	default:
		r.tracks[track].spans, r.room = append(r.tracks[track].spans, next), r.room-1
	}
}

func (t *Timeline) observer(run int) func(simulator.Span) {
	if t == nil {
		return nil
	}
	r, trackOf := &t.runs[run], map[[2]int]int{}
	return func(seen simulator.Span) {
		number, known := trackOf[[2]int{seen.Node, seen.CPU}]
		if !known {
			number, trackOf[[2]int{seen.Node, seen.CPU}] = len(r.tracks), len(r.tracks)
			r.tracks = append(r.tracks, track{name: fmt.Sprintf("%s CPU %d", t.study.base.Network.Name(seen.Node), seen.CPU)})
		}
		next := span{activity: seen.Activity.String(), start: seen.Start, end: seen.End}
		if seen.Activity != simulator.Background {
			next.job, next.rank = t.study.jobs[seen.Job].Name+" ", seen.Rank
		}
		r.add(number, next)
	}
}

// addJobs puts each job on the first track that is free.
func (t *Timeline) addJobs(run int, jobs []client.SimulatedJob) {
	if t == nil {
		return
	}
	r := &t.runs[run]
	var freeAt []float64
	for _, job := range slices.SortedStableFunc(slices.Values(jobs), func(a, b client.SimulatedJob) int { return cmp.Compare(a.Start, b.Start) }) {
		number := slices.IndexFunc(freeAt, func(at float64) bool { return at <= job.Start })
		if number < 0 {
			number, freeAt, r.tracks = len(freeAt), append(freeAt, 0), append(r.tracks, track{name: "jobs"})
		}
		freeAt[number] = job.End
		r.add(number, span{job: "job " + job.Name, activity: " on " + english.Plural(job.Ranks, "CPU", "CPUs"),
			start: time.Duration(job.Start * float64(time.Second)), end: time.Duration(job.End * float64(time.Second))})
	}
}

// Cuts says which runs are not shown to their end.
func (t *Timeline) Cuts() (notes []string) {
	for i, run := range t.runs {
		if run.cutAt > 0 {
			notes = append(notes, fmt.Sprintf("%s: the timeline ends after %v, since it holds %d spans in all", Label(t.study.runs[i], t.study.report.Varied), run.cutAt, maxSpans))
		}
	}
	return notes
}

// Write writes the Trace Event Format, which Perfetto opens. A run is a process there, and a track one of its threads.
func (t *Timeline) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text) // a string always has a form in JSON
		return quoted
	}
	microseconds := func(d time.Duration) string { return fmt.Sprintf("%d.%03d", d/time.Microsecond, d%time.Microsecond) }
	separator, thread := `{"displayTimeUnit":"ns","traceEvents":[`, len(t.runs)
	for i, run := range t.runs {
		fmt.Fprintf(out, "%s\n"+`{"ph":"M","name":"process_name","pid":%d,"args":{"name":%s}}`, separator, i+1, quote(Label(t.study.runs[i], t.study.report.Varied)))
		separator = ","
		for _, track := range run.tracks {
			thread++
			fmt.Fprintf(out, ",\n"+`{"ph":"M","name":"thread_name","pid":%d,"tid":%d,"args":{"name":%s}}`, i+1, thread, quote(track.name))
			for _, s := range track.spans {
				fmt.Fprintf(out, ",\n"+`{"ph":"X","name":%s,"pid":%d,"tid":%d,"ts":%s,"dur":%s,"args":{"rank":%d}}`,
					quote(s.job+s.activity), i+1, thread, microseconds(s.start), microseconds(s.end-s.start), s.rank)
			}
		}
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}
