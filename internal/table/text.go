// Package table reads input files as people save them.
//
// Text, or Decode, is the one way to open any input. On that text, Lines reads line by line
// and Reader reads a delimited table:
//
//	rows := table.NewReader(text)
//	if err := rows.Header(table.Column{Name: "host"}, table.Column{Name: "bytes"}); err != nil {
//		return err
//	}
//	for rows.Next() {
//		use(rows.Text(0), rows.Count(1, most))
//	}
//	return rows.Err()
package table

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxBytes is the usual limit to give to Text.
	MaxBytes = 1 << 30
	// PeekBytes is how far a caller of Text can peek.
	PeekBytes = 64 << 10

	gzipMagic = "\x1f\x8b"
)

// Text is Decode for a caller that peeks.
func Text(input io.Reader, limit int64) (*bufio.Reader, error) {
	text, err := Decode(input, limit)
	if err != nil {
		return nil, err
	}
	return bufio.NewReaderSize(text, PeekBytes), nil
}

// Decode returns input as UTF-8, unpacked if it is gzipped.
// Reading fails once more than limit bytes have been unpacked.
func Decode(input io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReader(input)
	input = buffered
	magic, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == gzipMagic {
		if input, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", err)
		}
	}
	return transform.NewReader(&limited{input: input, limit: limit}, unicode.BOMOverride(unicode.UTF8.NewDecoder())), nil
}

// limited is io.LimitReader with an error in place of a silent end.
type limited struct {
	input       io.Reader
	read, limit int64
}

func (l *limited) Read(buffer []byte) (int, error) {
	n, err := l.input.Read(buffer)
	if l.read += int64(n); l.read > l.limit {
		return 0, fmt.Errorf("the input is larger than the limit of %s, unpacked", humanize.IBytes(uint64(l.limit)))
	}
	return n, err
}

// ReadFile hands the file at path to read, and puts the path in its error.
func ReadFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
