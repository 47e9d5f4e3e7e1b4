package traffic

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/huddle-sched/huddle/internal/table"
)

// The columns of a list of flows, in the order of flowColumns.
const (
	srcColumn = iota
	dstColumn
	bytesColumn
	messagesColumn
)

var flowColumns = []table.Column{
	{Name: "src", Aliases: []string{"source", "sender", "from", "src rank", "source rank"}},
	{Name: "dst", Aliases: []string{"dest", "destination", "receiver", "target", "to", "dst rank", "destination rank"}},
	{Name: "bytes", Aliases: []string{"bytes sent", "total bytes"}},
	{Name: "messages", Aliases: []string{"msgs", "message count", "messages sent", "total messages"}, Optional: true},
}

const headerAdvice = "a list of flows needs the header src,dst,bytes,messages"

// Read reads a list of flows, a square matrix of bytes, or Open MPI's monitoring output, gzipped or not.
func Read(r io.Reader) (*Matrix, error) {
	var sum collector
	if err := sum.read(r); err != nil {
		return nil, err
	}
	return sum.finish()
}

// collector adds up the traffic of one or more files.
type collector struct {
	matrix    Matrix
	recording recording
}

func (c *collector) read(input io.Reader) error {
	text, err := table.Text(input, table.MaxBytes)
	if err != nil {
		return err
	}
	// An error here comes again when the text is read.
	if start, _ := text.Peek(table.PeekBytes); isMonitoring(start) {
		return c.readMonitoring(table.NewLines(text))
	}
	rows := table.NewReader(text)
	var first table.Candidate
	found := rows.Seek(func(line table.Candidate) bool {
		first = line
		return line.IsHeader(flowColumns...) || isDenseRow(line)
	})
	switch {
	case !found:
		return cmp.Or(rows.Err(), errors.New("no traffic found: "+headerAdvice+", and a square matrix or Open MPI's monitoring files also do"))
	case first.IsHeader(flowColumns...):
		return c.readFlows(rows)
	default:
		return c.readDense(rows, first.Above)
	}
}

func (c *collector) readFlows(rows *table.Reader) error {
	if err := rows.Header(flowColumns...); err != nil {
		return err
	}
	for rows.Next() {
		flow := Flow{
			Src:      int32(rows.Count(srcColumn, MaxRanks-1)),
			Dst:      int32(rows.Count(dstColumn, MaxRanks-1)),
			Bytes:    rows.Count(bytesColumn, MaxVolume),
			Messages: 1,
		}
		if !rows.Empty(messagesColumn) {
			flow.Messages = rows.Count(messagesColumn, MaxVolume)
		}
		if err := c.matrix.add(flow); err != nil {
			rows.Failf("%w", err)
		}
	}
	return rows.Err()
}

// add appends a flow, and grows the job to hold its ranks.
func (m *Matrix) add(flow Flow) error {
	if len(m.Flows) == MaxFlows {
		return errTooManyFlows
	}
	if len(m.Flows) == cap(m.Flows) {
		// append grows a long slice by a quarter at a time, and would copy it five times over.
		m.Flows = slices.Grow(m.Flows, min(len(m.Flows), MaxFlows-len(m.Flows)))
	}
	m.Flows = append(m.Flows, flow)
	m.Ranks = max(m.Ranks, int(flow.Src)+1, int(flow.Dst)+1)
	return nil
}

func (c *collector) finish() (*Matrix, error) {
	ranks, err := c.recording.ranks()
	if err != nil {
		return nil, err
	}
	if c.matrix.Ranks = max(c.matrix.Ranks, ranks); c.matrix.Ranks == 0 {
		return nil, errors.New("the traffic has no rows")
	}
	return &c.matrix, checkRanks(c.matrix.Ranks)
}
