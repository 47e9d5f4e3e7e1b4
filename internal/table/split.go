package table

import "bytes"

const (
	// MaxColumns limits the cells of a row.
	MaxColumns = 1 << 16
	// blanks, as a delimiter, stands for any run of spaces and tabs.
	blanks = ' '
	// delimiters are in the order tried.
	delimiters = ",\t;| "
)

// split appends a row's cells, without their quotes and outer spaces. It stops
// one cell past MaxColumns, and reports whether the row ends inside quotes.
func split(cells [][]byte, row []byte, delimiter byte) (_ [][]byte, unclosed bool) {
	if delimiter == blanks {
		row = bytes.TrimSpace(row)
	}
	for len(cells) <= MaxColumns {
		for len(row) > 0 && (row[0] == ' ' || row[0] == '\t' && delimiter != '\t') {
			row = row[1:]
		}
		var quoted []byte
		if len(row) > 0 && row[0] == '"' {
			if quoted, row, unclosed = cutQuoted(row[1:]); unclosed {
				return cells, true
			}
		}
		end := 0
		for end < len(row) && row[end] != delimiter && (delimiter != blanks || row[end] != '\t') {
			end++
		}
		cell := row[:end]
		if quoted != nil {
			cell = append(quoted, cell...)
		}
		cells = append(cells, bytes.TrimSpace(cell))
		if end == len(row) {
			break
		}
		row = row[end+1:]
	}
	return cells, false
}

// cutQuoted copies text up to its closing quote. A doubled quote stands for one.
func cutQuoted(text []byte) (quoted, rest []byte, unclosed bool) {
	for {
		before, after, found := bytes.Cut(text, []byte{'"'})
		quoted = append(quoted, before...)
		if len(after) == 0 || after[0] != '"' {
			return quoted, after, !found
		}
		quoted, text = append(quoted, '"'), after[1:]
	}
}

// splitText is split for the few lines that are tried as a header.
func splitText(line []byte, delimiter byte) []string {
	cells, _ := split(nil, line, delimiter)
	texts := make([]string, filled(cells))
	for i := range texts {
		texts[i] = string(cells[i])
	}
	return texts
}

// filled counts the cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
