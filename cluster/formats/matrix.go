package formats

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/huddle-sched/huddle/internal/table"
)

// MaxMatrixNodes limits a matrix, whose memory is the square of it.
const MaxMatrixNodes = 8192

const matrixAdvice = `a matrix has a header such as "node,a,b", then rows that start with those names`

// gapMarks are what people and programs put in a cell that has no value.
var gapMarks = []string{"", "-", "NA", "N/A", "n/a", "#N/A", "null", "NULL"}

// Matrix has a value for each ordered pair of nodes.
type Matrix struct {
	Names []string
	// Values[i][j] is from Names[i] to Names[j]. It is NaN where unmeasured.
	Values [][]float64
}

// ReadMatrix reads a square table with node names along its top and, in any order, down its left side.
func ReadMatrix(r io.Reader) (Matrix, error) {
	text, err := table.Text(r, table.MaxBytes)
	if err != nil {
		return Matrix{}, err
	}
	rows := table.NewReader(text)
	names, err := seekMatrix(rows)
	if err != nil {
		return Matrix{}, err
	}
	for i, name := range names {
		names[i] = table.Unescape(name)
	}
	index, err := indexNames(names)
	if err != nil {
		return Matrix{}, fmt.Errorf("the header above line %d: %w", rows.Line(), err)
	}
	m := Matrix{Names: names, Values: make([][]float64, len(names))}
	for rows.Next() {
		name := table.Unescape(rows.Text(0))
		from, known := index[name]
		if !known {
			from, known = findFolded(names, name)
		}
		switch {
		case !known:
			rows.Failf("the header has no node %.60q", name)
		case m.Values[from] != nil:
			rows.Failf("%q has a row already", name)
		default:
			m.Names[from], m.Values[from] = name, readValues(rows, len(names))
		}
	}
	if err := rows.Err(); err != nil {
		return Matrix{}, err
	}
	if missing := slices.IndexFunc(m.Values, func(row []float64) bool { return row == nil }); missing >= 0 {
		return Matrix{}, fmt.Errorf("%q has a column but no row: add one, with empty cells if nothing was measured", names[missing])
	}
	return m, nil
}

// seekMatrix moves to the first row, which is known by the header above it, and returns the header's names.
func seekMatrix(rows *table.Reader) (names []string, err error) {
	// stray is the first row of values whose name the line above lacks.
	var stray error
	found := rows.Seek(func(line table.Candidate) bool {
		names = namesAbove(line)
		if stray == nil && len(line.Above) > 1 && len(line.Cells) > 1 && table.IsNumber(line.Cells[len(line.Cells)-1]) {
			stray = fmt.Errorf("line %d: the line above names no node %.60q: %s", rows.Line(), line.Cells[0], matrixAdvice)
		}
		return names != nil
	})
	if !found {
		return nil, cmp.Or(rows.Err(), stray, errors.New("no matrix found: "+matrixAdvice))
	}
	return names, nil
}

// namesAbove returns the header's names if the line is a matrix's first row, and nil otherwise.
func namesAbove(line table.Candidate) []string {
	if len(line.Cells) == 0 || len(line.Above) == 0 || line.Cells[0] == "" {
		return nil
	}
	name := line.Cells[0]
	_, inOtherCase := findFolded(line.Above[1:], name)
	switch {
	case slices.Contains(line.Above[1:], name), inOtherCase && len(line.Cells) > 1 && isValue(line.Cells[1]):
		return line.Above[1:]
	case line.Above[0] == name && len(line.Cells) == len(line.Above)+1 && isValue(line.Cells[1]):
		return line.Above // R and pandas may leave out the corner
	}
	return nil
}

// findFolded returns the place of the one name that is this one but for its case.
func findFolded(names []string, name string) (at int, found bool) {
	same := func(other string) bool { return strings.EqualFold(other, name) }
	at = slices.IndexFunc(names, same)
	return at, at >= 0 && !slices.ContainsFunc(names[at+1:], same)
}

func isValue(cell string) bool { return table.IsNumber(cell) || slices.Contains(gapMarks, cell) }

func readValues(rows *table.Reader, nodes int) []float64 {
	if rows.Width() <= nodes || rows.Filled() > nodes+1 {
		rows.Failf("the row has %d values and the header %d nodes: give each a cell, empty if unmeasured", rows.Width()-1, nodes)
		return nil
	}
	values := make([]float64, nodes)
	for to := range values {
		if slices.Contains(gapMarks, rows.Text(to+1)) {
			values[to] = math.NaN()
		} else {
			values[to] = rows.Number(to + 1)
		}
	}
	return values
}

func indexNames(names []string) (map[string]int, error) {
	if len(names) > MaxMatrixNodes {
		return nil, fmt.Errorf("a matrix has at most %d nodes", MaxMatrixNodes)
	}
	index := make(map[string]int, len(names))
	for i, name := range names {
		if name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, fmt.Errorf("node %d has no usable name: %.60q", i+1, name)
		}
		if _, twice := index[name]; twice {
			return nil, fmt.Errorf("two nodes are named %.60q", name)
		}
		index[name] = i
	}
	return index, nil
}

// WriteMatrix writes what ReadMatrix reads, as CSV. Names stay text in a spreadsheet.
func WriteMatrix(w io.Writer, m Matrix) error {
	if _, err := indexNames(m.Names); err != nil {
		return err
	}
	if len(m.Values) != len(m.Names) || slices.ContainsFunc(m.Values, func(row []float64) bool { return len(row) != len(m.Names) }) {
		return fmt.Errorf("a matrix of %d nodes needs as many rows and columns", len(m.Names))
	}
	out := csv.NewWriter(w)
	record := []string{"node"}
	for _, name := range m.Names {
		record = append(record, table.Escape(name))
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for from, values := range m.Values {
		record[0] = table.Escape(m.Names[from])
		for to, value := range values {
			record[to+1] = ""
			if !math.IsNaN(value) {
				record[to+1] = strconv.FormatFloat(value, 'f', -1, 64)
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
