package traffic

import (
	"bytes"
	"fmt"

	"github.com/huddle-sched/huddle/internal/table"
)

const (
	// sectionStart opens each rank's part of Open MPI's monitoring output.
	sectionStart = "# POINT TO POINT"
	flowForm     = "E SENDER RECEIVER N bytes N msgs sent"
	flowWords    = 8
)

// recording keeps what shows whether the output of a run is complete.
type recording struct {
	// sections counts the ranks' parts, and anonymous those that do not say whose they are.
	sections, anonymous int
	inAnonymous         bool
	writers             map[int32]bool
	// named is one more than the highest rank named, and world the size of MPI_COMM_WORLD if given.
	named, world int
}

func isMonitoring(start []byte) bool {
	return bytes.Contains(start, []byte(sectionStart)) || bytes.Contains(start, []byte(" msgs sent"))
}

// readMonitoring adds the program's own messages (E) and the library's (I). The
// other kinds of line count collectives a second time, or are the program's output.
func (c *collector) readMonitoring(lines *table.Lines) error {
	var words [][]byte
	for lines.Next() {
		if words = firstWords(words[:0], lines.Bytes()); len(words) < 2 {
			continue
		}
		switch kind := string(words[0]); {
		case (kind == "E" || kind == "I") && table.IsNumber(string(words[1])):
			c.addMonitored(lines, words)
		case kind == "O2A": // even a silent rank writes "O2A RANK 0 bytes 0 msgs sent"
			c.recording.noteWriter(parseRank(lines, words[1]))
		case kind == "D":
			c.recording.noteCommunicator(lines, words)
		case kind == "#" && bytes.Contains(lines.Bytes(), []byte(sectionStart)):
			c.recording.noteSection()
		}
	}
	return lines.Err()
}

func firstWords(words [][]byte, line []byte) [][]byte {
	for word := range bytes.FieldsSeq(line) {
		if words = append(words, word); len(words) == flowWords {
			break
		}
	}
	return words
}

func (c *collector) addMonitored(lines *table.Lines, words [][]byte) {
	if len(words) < flowWords || string(words[4]) != "bytes" || string(words[6]) != "msgs" {
		lines.Failf("the line is cut short or damaged: it should read %q", flowForm)
		return
	}
	flow := Flow{
		Src:      parseRank(lines, words[1]),
		Dst:      parseRank(lines, words[2]),
		Bytes:    parseCount(lines, words[3], MaxVolume),
		Messages: parseCount(lines, words[5], MaxVolume),
	}
	c.recording.noteWriter(flow.Src)
	c.recording.named = max(c.recording.named, int(flow.Dst)+1)
	if flow.Src == flow.Dst {
		return
	}
	if err := c.matrix.add(flow); err != nil {
		lines.Failf("%w", err)
	}
}

func parseRank(lines *table.Lines, word []byte) int32 {
	return int32(parseCount(lines, word, MaxRanks-1))
}

func parseCount(lines *table.Lines, word []byte, most int64) int64 {
	count, err := table.ParseCount(word, most)
	if err != nil {
		lines.Failf("%w", err)
	}
	return count
}

func (r *recording) noteSection() {
	r.sections++
	r.anonymous++
	r.inAnonymous = true
}

func (r *recording) noteWriter(rank int32) {
	if r.writers == nil {
		r.writers = map[int32]bool{}
	}
	r.writers[rank] = true
	r.named = max(r.named, int(rank)+1)
	if r.inAnonymous {
		r.inAnonymous = false
		r.anonymous--
	}
}

// noteCommunicator takes the job's size from "D MPI_COMM_WORLD procs: 0,1,2".
func (r *recording) noteCommunicator(lines *table.Lines, words [][]byte) {
	if len(words) != 4 || string(words[1]) != "MPI_COMM_WORLD" {
		return
	}
	world := 1 + bytes.Count(words[3], []byte{','})
	if r.world != 0 && world != r.world {
		lines.Failf("this is a run of %d ranks, and an earlier part has %d: remove the files of the older run", world, r.world)
	}
	r.world = world
}

// ranks returns the size of the job, or names a rank whose output is missing.
func (r *recording) ranks() (int, error) {
	ranks := max(r.named, r.world, len(r.writers)+r.anonymous)
	missing := ranks - len(r.writers) - r.anonymous
	// Without the sections' headings, a missing rank looks like a silent one.
	if r.sections == 0 || missing == 0 {
		return ranks, nil
	}
	var first int32
	for r.writers[first] {
		first++
	}
	return 0, fmt.Errorf("the monitoring output of rank %d is missing (%d of %d ranks are): each rank writes PREFIX.RANK.prof "+
		"on its own node, so gather them all and give the prefix", first, missing, ranks)
}
