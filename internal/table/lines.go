package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLineBytes limits a line, and a row whose quoted cells span lines.
const MaxLineBytes = 16 << 20

// Lines reads text line by line. It keeps the first error, and then reads no further.
type Lines struct {
	scanner *bufio.Scanner
	number  int
	// searched is how much of a line that is still arriving is known to hold no ending.
	searched int
	err      error
}

// NewLines reads what Text returned.
func NewLines(text io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(nil, MaxLineBytes)
	l.scanner.Split(l.split)
	return l
}

// split ends a line at LF, CRLF or a lone CR.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	from := l.searched
	l.searched = 0
	for i := from; i < len(data); i++ {
		switch c := data[i]; {
		case c > '\r':
		case c == '\r' && bytes.HasPrefix(data[i+1:], []byte{'\n'}):
			return i + 2, data[:i], nil
		case c == '\n', c == '\r' && (atEOF || i+1 < len(data)):
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	l.searched = max(len(data)-1, 0) // the last byte may be the CR of a CRLF
	return 0, nil, nil
}

// Next moves to the next line, and reports whether there is one.
func (l *Lines) Next() bool {
	if l.err != nil {
		return false
	}
	// After a read error the scanner still offers what it holds, which may be half a line.
	if l.scanner.Scan() && l.scanner.Err() == nil {
		l.number++
		return true
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.err = lineError(l.number+1, "a line has at most %d MiB", MaxLineBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		l.err = fmt.Errorf("the input is cut short: %w", err)
	default:
		l.err = err
	}
	return false
}

// Bytes returns the line without its ending. It is valid until Next.
func (l *Lines) Bytes() []byte { return l.scanner.Bytes() }

// Line returns the number of the line, from 1.
func (l *Lines) Line() int { return l.number }

// Failf ends the reading with an error that names the line, unless there is one already.
func (l *Lines) Failf(format string, args ...any) {
	if l.err == nil {
		l.err = lineError(l.number, format, args...)
	}
}

// Err returns the first error.
func (l *Lines) Err() error { return l.err }

func lineError(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("the input is empty: %w", fmt.Errorf(format, args...))
	}
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}
