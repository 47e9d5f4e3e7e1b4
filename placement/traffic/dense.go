package traffic

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/table"
)

// dense is a square matrix of bytes as it is read. Whether its top row and left column
// are labels or values shows only once its shape is known, so they wait as text.
type dense struct {
	top, left []string
	lines     []int
	// inner holds the other cells, with rows and columns of the file for ranks.
	inner Matrix
	// width is that of the widest row without its trailing empty cells.
	width int
	// narrowest is the least width, empty cells included, of a row below the top.
	narrowest, narrowestLine int
	topWidth                 int
}

// isDenseRow reports whether the line is numbers, after a label if it has one.
func isDenseRow(line table.Candidate) bool {
	numbers := 0
	for i, cell := range line.Cells {
		if table.IsNumber(cell) {
			numbers++
		} else if i > 0 && cell != "" {
			return false
		}
	}
	return numbers >= 2 && !line.Comment
}

// readDense reads a matrix. The line above it may hold the labels of its columns.
func (c *collector) readDense(rows *table.Reader, above []string) error {
	d, err := scanDense(rows)
	if err != nil {
		return err
	}
	layout, err := d.layout(above)
	if err != nil {
		return err
	}
	if err := d.addEdges(layout); err != nil {
		return err
	}
	for _, cell := range d.inner.Flows {
		cell.Src, cell.Dst = layout.rowRanks[int(cell.Src)-layout.firstRow], layout.columnRanks[int(cell.Dst)-layout.firstColumn]
		if cell.Src == cell.Dst && layout.mayBeList {
			return fmt.Errorf("line %d: this could be a matrix or a list: %s, and such a small matrix needs labels or a diagonal of zeros",
				d.lines[0], headerAdvice)
		}
		if err := c.matrix.add(cell); err != nil {
			return err
		}
	}
	c.matrix.Ranks = max(c.matrix.Ranks, len(layout.rowRanks))
	return nil
}

func scanDense(rows *table.Reader) (*dense, error) {
	d := &dense{narrowest: table.MaxColumns}
	for rows.Next() {
		row, width := len(d.left), rows.Filled()
		d.left, d.lines, d.width = append(d.left, rows.Text(0)), append(d.lines, rows.Line()), max(d.width, width)
		if row == 0 {
			for column := range width {
				d.top = append(d.top, rows.Text(column))
			}
			d.topWidth = rows.Width()
			continue
		}
		if row > max(d.width, d.topWidth) {
			rows.Failf("a matrix has as many rows as columns (%d), and %s", d.width, headerAdvice)
		}
		if rows.Width() < d.narrowest {
			d.narrowest, d.narrowestLine = rows.Width(), rows.Line()
		}
		for column := 1; column < width; column++ {
			if rows.Empty(column) {
				continue
			}
			if err := d.addCell(row, column, rows.Count(column, MaxVolume)); err != nil {
				rows.Failf("%w", err)
			}
		}
	}
	return d, rows.Err()
}

func (d *dense) addCell(row, column int, bytes int64) error {
	if bytes == 0 {
		return nil
	}
	return d.inner.add(Flow{Src: int32(row), Dst: int32(column), Bytes: bytes, Messages: 1})
}

// addEdges adds the top row and the left column, where they hold values.
func (d *dense) addEdges(layout denseLayout) error {
	add := func(row, column int, cell string) error {
		if cell == "" || row < layout.firstRow || column < layout.firstColumn {
			return nil
		}
		bytes, err := table.ParseCount([]byte(cell), MaxVolume)
		if err != nil {
			return fmt.Errorf("line %d: column %d: %w", d.lines[row], column+1, err)
		}
		return d.addCell(row, column, bytes)
	}
	for column, cell := range d.top {
		if err := add(0, column, cell); err != nil {
			return err
		}
	}
	for row := 1; row < len(d.left); row++ {
		if err := add(row, 0, d.left[row]); err != nil {
			return err
		}
	}
	return nil
}

// denseLayout says where a matrix's values start, and whose they are.
type denseLayout struct {
	firstRow, firstColumn int
	rowRanks, columnRanks []int32
	// mayBeList says that the file has the shape of a list of flows without its header.
	mayBeList bool
}

func (d *dense) layout(above []string) (layout denseLayout, err error) {
	rows := len(d.left)
	var rowLabels, columnLabels []string
	switch {
	case rows == d.width && d.topWidth == rows-1 && numberedRanks(d.top) != nil: // labels, with no corner
		rowLabels, columnLabels = d.left[1:], d.top
	case rows == d.width && len(d.top) == rows && !table.IsNumber(d.top[0]) && numberedRanks(d.top[1:]) != nil && numberedRanks(d.left[1:]) != nil:
		rowLabels, columnLabels = d.left[1:], d.top[1:]
	case rows == d.width+1 && len(d.top) == d.width && numberedRanks(d.top) != nil:
		columnLabels = d.top
	case rows == d.width-1 && (numberedRanks(d.left) != nil || !slices.ContainsFunc(d.left, table.IsNumber)):
		rowLabels = d.left
	case rows != d.width:
		return layout, fmt.Errorf("line %d: a matrix is square, not %d rows by %d columns, and %s", d.lines[0], rows, d.width, headerAdvice)
	}
	if columnLabels != nil {
		layout.firstRow = 1
	} else if d.topWidth < d.width {
		d.narrowest, d.narrowestLine = d.topWidth, d.lines[0]
	}
	if d.narrowest < d.width {
		return layout, fmt.Errorf("line %d: the row has %d cells, and others have %d", d.narrowestLine, d.narrowest, d.width)
	}
	if rowLabels != nil {
		layout.firstColumn = 1
	}
	ranks := rows - layout.firstRow
	if columnLabels == nil && (len(above) == ranks || len(above) == d.width) {
		// The line above is a title, unless its cells are numbered or are the rows' labels.
		if labels := above[len(above)-ranks:]; numberedRanks(labels) != nil || slices.ContainsFunc(labels, func(label string) bool { return slices.Contains(rowLabels[:min(len(rowLabels), 1)], label) }) {
			columnLabels = labels
		}
	}
	layout.mayBeList = columnLabels == nil && table.IsNumber(d.left[0]) && (d.width == len(flowColumns) || d.width == len(flowColumns)-1)
	layout.rowRanks, layout.columnRanks, err = labelledRanks(rowLabels, columnLabels, ranks)
	return layout, err
}

// labelledRanks gives each row and each column its rank: the number in its label if
// the labels are numbered, and otherwise the place of its label among the columns.
func labelledRanks(rowLabels, columnLabels []string, ranks int) (rowRanks, columnRanks []int32, err error) {
	if columnLabels == nil {
		columnLabels = rowLabels
	}
	if columnRanks = numberedRanks(columnLabels); columnRanks == nil {
		columnRanks = allRanks(ranks)
	}
	if slices.Equal(rowLabels, columnLabels) || rowLabels == nil {
		return columnRanks, columnRanks, nil
	}
	if rowRanks = numberedRanks(rowLabels); rowRanks != nil && numberedRanks(columnLabels) != nil {
		return rowRanks, columnRanks, nil
	}
	unused := make(map[string]int32, ranks)
	for column, label := range columnLabels {
		unused[label] = columnRanks[column]
	}
	rowRanks = make([]int32, ranks)
	for row, label := range rowLabels {
		rank, known := unused[label]
		if !known {
			return nil, nil, errors.New("the row labelled " + strconv.Quote(label) + " is given twice, or no column has that label")
		}
		rowRanks[row] = rank
		delete(unused, label)
	}
	return rowRanks, columnRanks, nil
}

// numberedRanks reads labels such as "2" or "rank2" that count from 0 or from 1, in any order.
// It returns nil for any others.
func numberedRanks(labels []string) []int32 {
	if len(labels) == 0 {
		return nil
	}
	const digits = "0123456789"
	prefix := strings.TrimRight(labels[0], digits)
	ranks := make([]int32, len(labels))
	for i, label := range labels {
		number, prefixed := strings.CutPrefix(label, prefix)
		rank, err := strconv.ParseUint(number, 10, 31)
		if !prefixed || err != nil {
			return nil
		}
		ranks[i] = int32(rank)
	}
	if slices.Min(ranks) == 1 {
		for i := range ranks {
			ranks[i]--
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(ranks)), allRanks(len(ranks))) {
		return nil
	}
	return ranks
}
