package table

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxTitleLines limits the lines, other than comments and empty ones, above a table.
	maxTitleLines = 100
	commentMark   = '#'
)

// spreadsheetError matches cells such as #REF!, whose rows must not vanish as comments.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])($|[,;|\t])`)

// Reader reads a delimited table. Call Header or Seek, then Next for each row, then Err.
//
// After Header, a column is given by its place in Header's arguments; otherwise by its place in the row.
type Reader struct {
	lines     *Lines
	delimiter byte
	cells     [][]byte
	// held makes Next stay on the present line once.
	held     bool
	header   *header
	decimals decimals
}

// NewReader reads what Text returned.
func NewReader(text io.Reader) *Reader { return &Reader{lines: NewLines(text), delimiter: ','} }

// Candidate is a line that may start a table, split at one of the delimiters.
type Candidate struct {
	// Cells are those of the line, and Above those of the last line before it that
	// is neither empty nor a comment. Both lack their trailing empty cells.
	Cells, Above []string
	// Comment says that the line began with #, which Cells lacks.
	Comment bool
}

// Seek skips title lines up to the first that accept takes under some delimiter.
// That delimiter holds from then on, and Next returns that line first.
func (r *Reader) Seek(accept func(Candidate) bool) bool {
	var above []byte
	for titles := 0; titles <= maxTitleLines && r.nextLine(); {
		if r.try(above, accept) {
			r.held = true
			return true
		}
		if !r.inComment() {
			above = append(above[:0], r.lines.Bytes()...)
			titles++
		}
	}
	return false
}

// try offers the present line to accept under each delimiter, and keeps the one that it takes.
func (r *Reader) try(above []byte, accept func(Candidate) bool) bool {
	line, comment := r.lines.Bytes(), r.inComment()
	if comment {
		if r.Line() > maxTitleLines {
			return false
		}
		_, line, _ = bytes.Cut(line, []byte{commentMark})
	}
	for _, delimiter := range []byte(delimiters) {
		if delimiter != blanks && !slices.Contains(line, delimiter) {
			continue
		}
		candidate := Candidate{Cells: splitText(line, delimiter), Comment: comment}
		if !comment {
			candidate.Above = splitText(above, delimiter)
		}
		if accept(candidate) {
			r.delimiter = delimiter
			return true
		}
	}
	return false
}

func (r *Reader) inComment() bool {
	line := bytes.TrimSpace(r.lines.Bytes())
	return len(line) > 0 && line[0] == commentMark && !spreadsheetError.Match(line)
}

func isContent(c byte) bool { return strings.IndexByte(delimiters, c) < 0 }

// nextLine moves to the next line that holds more than delimiters.
func (r *Reader) nextLine() bool {
	if r.held {
		r.held = false
		return r.Err() == nil
	}
	for r.lines.Next() {
		if slices.ContainsFunc(r.lines.Bytes(), isContent) {
			return true
		}
	}
	return false
}

// Next moves to the next row, past comments, empty rows and repeats of the header.
func (r *Reader) Next() bool {
	for r.nextLine() {
		if r.inComment() {
			continue
		}
		r.splitRow()
		switch width := filled(r.cells); {
		case len(r.cells) > MaxColumns:
			r.Failf("a row has at most %d cells", MaxColumns)
		case width == 0 || r.header.isRepeatedBy(r.cells):
			continue
		case r.header != nil && width > r.header.width:
			r.Failf("the row has %d cells and the header %d: quote a cell that holds the delimiter, and write numbers without separators",
				width, r.header.width)
		}
		return r.Err() == nil
	}
	if r.Err() == nil {
		r.lines.err = r.decimals.check()
	}
	return false
}

// splitRow splits the present line, joined to the next ones while a quote is open.
func (r *Reader) splitRow() {
	var unclosed bool
	if r.cells, unclosed = split(r.cells[:0], r.lines.Bytes(), r.delimiter); !unclosed {
		return
	}
	start, row := r.Line(), slices.Clone(r.lines.Bytes())
	for unclosed && len(row) <= MaxLineBytes && r.lines.Next() {
		row = append(append(row, '\n'), r.lines.Bytes()...)
		unclosed = bytes.Count(r.lines.Bytes(), []byte{'"'})%2 == 0
	}
	if r.cells, unclosed = split(r.cells[:0], row, r.delimiter); unclosed && r.Err() == nil {
		r.lines.err = lineError(start, "a quote is opened and never closed")
	}
}

// Width counts the cells of the row.
func (r *Reader) Width() int { return len(r.cells) }

// Filled counts the cells of the row up to the last that is not empty.
func (r *Reader) Filled() int { return filled(r.cells) }

// Empty reports whether the row has nothing in a column.
func (r *Reader) Empty(column int) bool { return len(r.cell(column)) == 0 }

// Text returns a cell, which is empty if the row or the header lacks it.
func (r *Reader) Text(column int) string { return string(r.cell(column)) }

// Count returns a cell as a whole number from 0 to most. Anything else ends the reading with an error.
func (r *Reader) Count(column int, most int64) int64 {
	count, err := ParseCount(r.cell(column), most)
	if err != nil {
		r.Failf("%s: %w", r.columnName(column), err)
	}
	return count
}

// Number returns a cell as a finite number that is not negative. Anything else ends the reading
// with an error. Whether 1,234 has a decimal comma is settled by the other cells, so Err has the last word.
func (r *Reader) Number(column int) float64 {
	cell := r.cell(column)
	number, err := parseNumber(string(cell))
	if err != nil {
		r.Failf("%s: %w", r.columnName(column), err)
	}
	r.decimals.note(number, cell, r.Line())
	return number.value
}

func (r *Reader) cell(column int) []byte {
	if r.header != nil {
		column = r.header.places[column]
	}
	if column == absent || column >= len(r.cells) {
		return nil
	}
	return r.cells[column]
}

func (r *Reader) columnName(column int) string {
	if r.header != nil {
		return r.header.columns[column].Name
	}
	return "column " + strconv.Itoa(column+1)
}

// Line returns the number of the row's last line.
func (r *Reader) Line() int { return r.lines.Line() }

// Failf ends the reading with an error that names the line, unless there is one already.
func (r *Reader) Failf(format string, args ...any) { r.lines.Failf(format, args...) }

// Err returns the first error.
func (r *Reader) Err() error { return r.lines.Err() }
