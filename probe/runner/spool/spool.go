// Package spool passes a stream from one process to another through files, so that either may restart.
//
// A spool is a folder of segments, each named by its offset in the stream. The reader removes those that it is done with.
package spool

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// segmentBytes is the size past which a writer starts a new segment.
const segmentBytes = 4 << 20

// Spool is the path of a folder. It has one writer and one reader at a time.
type Spool string

func (s Spool) path(start int64) string {
	return filepath.Join(string(s), strconv.FormatInt(start, 10))
}

// segments returns where each segment starts, in order. An empty spool has one, with no file yet.
func (s Spool) segments() (starts []int64) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if start, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
			starts = append(starts, start)
		}
	}
	if slices.Sort(starts); starts == nil {
		return []int64{0}
	}
	return starts
}

// Bounds returns the offset of the first byte that is kept, and the size of all that was ever written.
func (s Spool) Bounds() (first, end int64) {
	starts := s.segments()
	end = starts[len(starts)-1]
	if last, err := os.Stat(s.path(end)); err == nil {
		end += last.Size()
	}
	return starts[0], end
}

// Take frees what comes before offset, and returns at most so many of the bytes that follow, from one segment.
func (s Spool) Take(offset int64, most int) ([]byte, error) {
	starts := s.segments()
	for ; len(starts) > 1 && starts[1] <= offset; starts = starts[1:] {
		if err := os.Remove(s.path(starts[0])); err != nil {
			return nil, err
		}
	}
	segment, err := os.Open(s.path(starts[0]))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer segment.Close()
	info, err := segment.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(0, min(int64(most), starts[0]+info.Size()-offset)))
	size, err := segment.ReadAt(data, offset-starts[0])
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:size], err
}

// Mend cuts off what a killed writer left unfinished. whole says how many bytes at the start of a segment are sound.
func (s Spool) Mend(whole func(segment []byte) int) error {
	starts := s.segments()
	last := s.path(starts[len(starts)-1])
	content, err := os.ReadFile(last)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, os.Truncate(last, int64(whole(content))))
}

// Writer appends to a spool.
type Writer struct {
	spool Spool
	file  *os.File
	// first is kept from the last look at the folder, and start is the open segment's.
	first, start, end int64
}

// Writer goes on where the last one stopped.
func (s Spool) Writer() *Writer {
	starts := s.segments()
	w := &Writer{spool: s, start: starts[len(starts)-1]}
	w.first, w.end = s.Bounds()
	return w
}

// End returns the size of all that was ever written.
func (w *Writer) End() int64 { return w.end }

// Holds reports whether the spool has that many bytes or more that the reader has not freed.
func (w *Writer) Holds(bytes int64) bool {
	if w.end-w.first >= bytes {
		w.first = w.spool.segments()[0]
	}
	return w.end-w.first >= bytes
}

// Append adds all of data to one segment, or nothing.
func (w *Writer) Append(data []byte) (err error) {
	if w.end-w.start >= segmentBytes {
		w.Close()
		w.start = w.end
	}
	if w.file == nil {
		if err := os.Mkdir(string(w.spool), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
		if w.file, err = os.OpenFile(w.spool.path(w.start), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if _, err := w.file.WriteAt(data, w.end-w.start); err != nil {
		return errors.Join(err, w.file.Truncate(w.end-w.start))
	}
	w.end += int64(len(data))
	return nil
}

// Close releases the open segment.
func (w *Writer) Close() {
	if w.file != nil {
		w.file.Close()
		w.file = nil
	}
}
