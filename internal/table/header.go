package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// absent is the place of a column that the header lacks.
const absent = -1

// Column is one that a table should have. Headings match whatever their case, spaces and punctuation.
type Column struct {
	Name string
	// Aliases count only where no heading is Name.
	Aliases  []string
	Optional bool
	// Lookalike matches, in lower case and without punctuation, headings that may have been meant for an optional column.
	Lookalike *regexp.Regexp
}

type header struct {
	columns []Column
	// places[i] is where columns[i] stands in a row.
	places   []int
	headings []string
	width    int
}

// IsHeader reports whether the line names all the columns that are not optional.
func (c Candidate) IsHeader(columns ...Column) bool { return matchHeader(c, columns) != nil }

func matchHeader(line Candidate, columns []Column) *header {
	h := &header{columns: columns, headings: line.Cells, width: len(line.Cells)}
	keys := h.keys()
	found := 0
	for _, column := range columns {
		place := absent
		for _, name := range slices.Concat([]string{column.Name}, column.Aliases) {
			if place = slices.Index(keys, headingKey(name)); place != absent {
				found++
				break
			}
		}
		if place == absent && !column.Optional {
			return nil
		}
		h.places = append(h.places, place)
	}
	// NumPy writes its header as a comment, but a comment with other words in it is prose.
	if line.Comment && found < h.width {
		return nil
	}
	return h
}

func (h *header) keys() []string {
	keys := make([]string, len(h.headings))
	for i, heading := range h.headings {
		keys[i] = headingKey(heading)
	}
	return keys
}

func headingKey(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// Header skips to the line that names the columns, in any order and among any others.
func (r *Reader) Header(columns ...Column) error {
	line := 0
	accept := func(candidate Candidate) bool {
		matched := matchHeader(candidate, columns)
		if matched != nil {
			r.header, line = matched, r.Line()
		}
		return matched != nil
	}
	if !r.Seek(accept) {
		return cmp.Or(r.Err(), fmt.Errorf("no header line names the columns %s", required(columns)))
	}
	// A title can name the columns too, so the last of several such lines is the header.
	for r.held = false; !r.held && r.nextLine(); {
		r.held = !r.inComment() && !r.try(nil, accept)
	}
	return cmp.Or(r.header.checkAmbiguity(line), r.Err())
}

func (h *header) checkAmbiguity(line int) error {
	keys := h.keys()
	for i, place := range h.places {
		if place != absent && slices.Contains(keys[place+1:], keys[place]) {
			return lineError(line, "two columns are headed %.40q: rename one", h.headings[place])
		}
		if column := h.columns[i]; place == absent && column.Lookalike != nil {
			for other, key := range keys {
				if !slices.Contains(h.places, other) && column.Lookalike.MatchString(key) {
					return lineError(line, "the column %.40q would be ignored: head it %s, or remove it", h.headings[other], column.Name)
				}
			}
		}
	}
	return nil
}

func required(columns []Column) string {
	var names []string
	for _, column := range columns {
		if !column.Optional {
			names = append(names, column.Name)
		}
	}
	return strings.Join(names, ",")
}

// isRepeatedBy recognises the header of the next file, in files that were joined.
func (h *header) isRepeatedBy(cells [][]byte) bool {
	if h == nil || len(cells) < h.width {
		return false
	}
	for i := h.width - 1; i >= 0; i-- {
		if string(cells[i]) != h.headings[i] {
			return false
		}
	}
	return true
}
