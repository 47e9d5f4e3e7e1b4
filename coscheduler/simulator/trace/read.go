package trace

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/dustin/go-humanize"

	"github.com/huddle-sched/huddle/internal/table"
)

const (
	tarMagic       = "ustar"
	tarMagicOffset = 257
)

// simGridEvent matches text whose first line, comments aside, is a rank and an action.
var simGridEvent = regexp.MustCompile(`^(?:\s*#[^\r\n]*[\r\n])*\s*\d+[ \t]+[A-Za-z]`)

// ErrNoTrace means that the input is in none of the forms that Read takes. It may be an index file.
var ErrNoTrace = errors.New(`this is neither a Dimemas trace, which begins with #DIMEMAS, nor SimGrid's lines such as "0 compute 1e6", nor a .tar.gz of those`)

// Read takes a Dimemas trace, the lines of all ranks of a SimGrid trace, or a .tar.gz of a SimGrid trace's files.
// It refuses more than limit bytes, unpacked.
func Read(input io.Reader, limit int64) (*Trace, error) {
	raw := bufio.NewReaderSize(input, table.PeekBytes)
	if isArchive(head(raw)) {
		return readArchive(raw, limit)
	}
	text, err := table.Text(raw, limit)
	if err != nil {
		return nil, err
	}
	start, err := text.Peek(table.PeekBytes)
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte(dimemasMagic)):
		return readDimemas(text)
	case simGridEvent.Match(start):
		file, err := readSimGrid("", text)
		if err != nil {
			return nil, err
		}
		return joinSimGrid([]*simGridFile{file})
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	}
	return nil, ErrNoTrace
}

// head peeks as far as it can. Reading meets any error again.
func head(input *bufio.Reader) []byte {
	start, _ := input.Peek(input.Size())
	return start
}

func isArchive(start []byte) bool {
	unpacked, err := gzip.NewReader(bytes.NewReader(start))
	if err != nil {
		return false
	}
	header := make([]byte, tarMagicOffset+len(tarMagic))
	_, err = io.ReadFull(unpacked, header)
	return err == nil && bytes.HasSuffix(header, []byte(tarMagic))
}

// readArchive needs no index, since every line names its rank. It skips files that hold no events.
func readArchive(input io.Reader, limit int64) (*Trace, error) {
	unpacked, err := gzip.NewReader(input)
	if err != nil {
		return nil, err
	}
	allowed := &io.LimitedReader{R: unpacked, N: limit}
	archive, member := tar.NewReader(allowed), bufio.NewReader(nil)
	var files []*simGridFile
	for err == nil {
		var header *tar.Header
		if header, err = archive.Next(); err != nil {
			break
		}
		if member.Reset(archive); !simGridEvent.Match(bytes.TrimPrefix(head(member), []byte("\ufeff"))) {
			continue
		}
		var file *simGridFile
		if file, err = readSimGridFile(header.Name, member, limit); err != nil {
			err = fmt.Errorf("%s: %w", header.Name, err)
		}
		files = append(files, file)
	}
	switch {
	case allowed.N == 0:
		return nil, fmt.Errorf("the archive is larger than the limit of %s, unpacked", humanize.IBytes(uint64(limit)))
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return joinSimGrid(files)
}

func readSimGridFile(name string, input io.Reader, limit int64) (*simGridFile, error) {
	text, err := table.Decode(input, limit)
	if err != nil {
		return nil, err
	}
	return readSimGrid(name, text)
}
