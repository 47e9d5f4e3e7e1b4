//go:build linux

package faults

import (
	"fmt"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
)

// History is all that the checker goes by. Its times are the machine's true ones.
type History struct {
	Faults      []Inflicted
	Submissions []Submission
	Holds       []Hold
	// Jobs is what the server lists in the end, and Notes what the jobs themselves wrote.
	Jobs  []client.Job
	Notes []Note
	// Troubles are what was wrong once the faults were over, such as a process that was left.
	Troubles []string
}

// Inflicted is a fault that was made.
type Inflicted struct {
	Kind     Kind
	Role     Role
	Host     string
	From, To time.Time
}

// Submission is a job as its submitter knows it.
type Submission struct {
	// Name is unique. Each rank prints Lines numbered lines, and then exits with Status.
	Name                 string
	Ranks, Lines, Status int
	Exclusive            bool
	// Attached says that it went through huddle run, with its name as its input.
	Attached bool

	Acknowledged bool
	// Cancelling says that a cancellation was sent, and Cancelled that it was confirmed.
	Cancelling, Cancelled bool
	// Told is the state in which the submitter saw it end, and Output what it got from each rank.
	Told   client.JobState
	Output map[int]string
}

// Hold is a reservation, from its acknowledgement until its release was sent or its term could have run out.
type Hold struct {
	ID       string
	Hosts    []string
	From, To time.Time
	// Lost says that the server did not know it within that time.
	Lost bool
}

// Note is a line that a rank wrote.
type Note struct {
	// Event is start, tick or end.
	Event, Name string
	Rank        int
	// Group names the job's cgroups on the node.
	Node, Group string
	At          time.Time
}

// jobScript takes a name, a number of lines and a status. It leaves a child behind, for the probe to find.
const jobScript = `
note() { echo "$1 $name $RANK $HUDDLE_NODE $HUDDLE_GROUP ${EPOCHREALTIME//[!0-9]}" >>notes; }
name=$1
note start
setsid sleep 1000 &
if read -r input; then echo "$input"; fi
exec {never}<> <(:)
for ((line = 0; line < $2; line++)); do
	echo "line $line"
	read -r -t 0.25 -u $never
	note tick
done
note end
exit "$3"
`

func (s Submission) command() []string {
	return []string{"bash", "job.sh", s.Name, fmt.Sprint(s.Lines), fmt.Sprint(s.Status)}
}

// wholeOutput is what a rank prints if it runs to its end.
func (s Submission) wholeOutput(rank int) (text string) {
	if s.Attached && rank == 0 {
		text = s.Name + "\n"
	}
	for line := range s.Lines {
		text += fmt.Sprintln("line", line)
	}
	return text
}

func parseNotes(text string) (notes []Note, err error) {
	for line := range strings.Lines(text) {
		var note Note
		var microseconds int64
		if _, err := fmt.Sscan(line, &note.Event, &note.Name, &note.Rank, &note.Node, &note.Group, &microseconds); err != nil {
			return nil, fmt.Errorf("the note %q: %w", line, err)
		}
		note.At = time.UnixMicro(microseconds)
		notes = append(notes, note)
	}
	return notes, nil
}
