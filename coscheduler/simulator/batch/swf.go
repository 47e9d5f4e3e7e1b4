package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/internal/table"
)

// The columns of the Standard Workload Format that are read, from 0.
const (
	idColumn        = 0
	submitColumn    = 1
	runColumn       = 3
	allocatedColumn = 4
	requestedColumn = 7
	estimateColumn  = 8
)

var machineSize = regexp.MustCompile(`(?i)(?:^|[\r\n])[;#",| \t]*(Max(?:Procs|Nodes))[ \t]*[:=][ \t,;|]*([^\s;|"]*[^\s;|",])`)

// ReadSWF reads a log in the Standard Workload Format, which may be gzipped.
//
// The machine has the header's MaxProcs processors. Failing that it has MaxNodes, or as many as the largest job
// if that is more. A job has the processors that it requested, or else those it got, and the time that it
// requested, or else its run time, as its estimate.
func ReadSWF(input io.Reader) (Workload, error) {
	text, err := table.Text(input, table.MaxBytes)
	if err != nil {
		return Workload{}, err
	}
	header, err := text.Peek(table.PeekBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Workload{}, err
	}
	processors, nodes, err := statedSize(header)
	if err != nil {
		return Workload{}, err
	}
	rows := swfRows{table.NewReader(&commentMarker{text: text})}
	rows.seekJobs()
	var w Workload
	for width := 0; rows.Next(); {
		if width = cmp.Or(width, rows.Filled()); width <= estimateColumn {
			rows.Failf("the job has %d fields, and the Standard Workload Format has 18", width)
		} else if rows.Filled() != width {
			rows.Failf("the job has %d fields, and the first had %d", rows.Filled(), width)
		}
		job, ran := rows.job()
		switch {
		case !ran || processors > 0 && job.Processors > processors:
			w.Skipped++
		case len(w.Jobs) == MaxJobs:
			rows.Failf("a log has at most %d jobs", MaxJobs)
		default:
			w.Jobs, nodes = append(w.Jobs, job), max(nodes, job.Processors)
		}
	}
	if err := rows.Err(); err != nil {
		return Workload{}, err
	}
	if len(w.Jobs) == 0 {
		return Workload{}, fmt.Errorf("none of the log's %d jobs has an arrival, a run time and processors that the machine has", w.Skipped)
	}
	w.Processors = cmp.Or(processors, nodes)
	return w, w.Check()
}

// statedSize reads MaxProcs and MaxNodes. What the header does not state is zero.
func statedSize(header []byte) (processors, nodes int, err error) {
	for _, stated := range machineSize.FindAllSubmatch(header, -1) {
		name, value := string(stated[1]), stated[2]
		if isUnknown(string(value)) {
			continue
		}
		count, err := table.ParseCount(value, MaxProcessors)
		switch {
		case err != nil:
			return 0, 0, fmt.Errorf("the header's %s: %w", name, err)
		case strings.EqualFold(name, "MaxProcs"):
			processors = int(count)
		default:
			nodes = int(count)
		}
	}
	return processors, nodes, nil
}

type swfRows struct{ *table.Reader }

// seekJobs skips what stands above the first job.
func (r swfRows) seekJobs() {
	found := r.Seek(func(line table.Candidate) bool {
		return !line.Comment && len(line.Cells) > submitColumn && table.IsNumber(line.Cells[idColumn]) && table.IsNumber(line.Cells[submitColumn])
	})
	if !found {
		r.Failf("no job was found: in the Standard Workload Format, each is a line of 18 numbers")
	}
}

// job reads a row, and reports whether the job ran.
func (r swfRows) job() (job Job, ran bool) {
	job = Job{
		ID: r.Text(idColumn), Submit: r.seconds(submitColumn), Run: r.seconds(runColumn),
		Processors: cmp.Or(r.processors(requestedColumn), r.processors(allocatedColumn)),
	}
	job.Estimate = cmp.Or(r.seconds(estimateColumn), job.Run)
	return job, job.Run > 0 && job.Processors > 0 && !isUnknown(r.Text(submitColumn))
}

func (r swfRows) seconds(column int) time.Duration {
	if isUnknown(r.Text(column)) {
		return 0
	}
	whole, fraction := math.Modf(r.Number(column))
	if whole >= MaxTime.Seconds() {
		r.Failf("column %d: %.40q seconds are over 100 years", column+1, r.Text(column))
		return 0
	}
	return time.Duration(whole)*time.Second + time.Duration(math.Round(fraction*float64(time.Second)))
}

func (r swfRows) processors(column int) int {
	if isUnknown(r.Text(column)) {
		return 0
	}
	return int(r.Count(column, math.MaxInt32))
}

// isUnknown reports whether a cell is -1, perhaps with decimals.
func isUnknown(cell string) bool {
	decimals, found := strings.CutPrefix(cell, "-1")
	return found && (decimals == "" || strings.ContainsAny(decimals[:1], ".,") && strings.Trim(decimals[1:], "0") == "")
}

// commentMarker turns the semicolon that starts a comment into the mark that a table.Reader knows.
type commentMarker struct {
	text    io.Reader
	midLine bool
}

func (m *commentMarker) Read(buffer []byte) (int, error) {
	n, err := m.text.Read(buffer)
	for i, c := range buffer[:n] {
		if c == ';' && !m.midLine {
			buffer[i] = '#'
		}
		if c != ' ' && c != '\t' {
			m.midLine = c != '\n' && c != '\r'
		}
	}
	return n, err
}
