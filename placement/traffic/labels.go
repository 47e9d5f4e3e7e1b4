package traffic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/internal/table"
)

// denseLayout says where a matrix's values start, and whose they are.
type denseLayout struct {
	firstRow, firstColumn int
	rowRanks, columnRanks []int32
	// mayBeList says that the file has the shape of a list of flows without its header.
	mayBeList bool
}

// layout works out the matrix's labels from its shape and from the line above it.
func (d *dense) layout(above []string) (layout denseLayout, err error) {
	rowLabels, columnLabels, square := d.labels()
	if !square {
		return layout, fmt.Errorf("line %d: a matrix is square, not %d rows by %d columns, and %s", d.lines[0], len(d.left), d.width, headerAdvice)
	}
	if columnLabels != nil {
		layout.firstRow = 1
	}
	if rowLabels != nil {
		layout.firstColumn = 1
	}
	for row := layout.firstRow; row < len(d.left); row++ {
		if d.rowWidths[row] < d.width {
			return layout, fmt.Errorf("line %d: the row has %d cells, and others have %d", d.lines[row], d.rowWidths[row], d.width)
		}
	}
	ranks := len(d.left) - layout.firstRow
	if columnLabels == nil && (len(above) == ranks || len(above) == d.width) {
		// The line above is a title, unless its cells are numbered or are the rows' labels.
		labels := above[len(above)-ranks:]
		if numberedRanks(labels) != nil || (rowLabels != nil && slices.Contains(labels, rowLabels[0])) {
			columnLabels = labels
		}
	}
	layout.mayBeList = columnLabels == nil && table.IsNumber(d.left[0]) && d.width > bytesColumn && d.width <= len(flowColumns)
	if columnLabels == nil {
		if !slices.IsSorted(numberedRanks(rowLabels)) {
			return layout, fmt.Errorf("line %d: the rows are not in rank order, so the columns need labels too", d.lines[0])
		}
		columnLabels = rowLabels
	}
	if layout.columnRanks = numberedRanks(columnLabels); layout.columnRanks == nil {
		layout.columnRanks = allRanks(ranks)
	}
	layout.rowRanks, err = matchRows(rowLabels, columnLabels, layout.columnRanks, d.lines[layout.firstRow:])
	return layout, err
}

// labels returns those parts of the left column and the top row without which the rest is square.
func (d *dense) labels() (rowLabels, columnLabels []string, square bool) {
	isNoName := func(cell string) bool { return cell == "" || table.IsNumber(cell) }
	switch rows := len(d.left); {
	case rows == d.width && len(d.top) == rows && !table.IsNumber(d.top[0]) && numberedRanks(d.top[1:]) != nil:
		return d.left[1:], d.top[1:], true
	case rows == d.width && d.rowWidths[0] == rows-1 && len(d.top) == rows-1 && numberedRanks(d.top) != nil:
		return d.left[1:], d.top, true // R and pandas may leave out the corner
	case rows == d.width+1 && len(d.top) == d.width && numberedRanks(d.top) != nil:
		return nil, d.top, true
	case rows == d.width-1 && (numberedRanks(d.left) != nil || !slices.ContainsFunc(d.left, isNoName)):
		return d.left, nil, true
	default:
		return nil, nil, rows == d.width
	}
}

// matchRows gives each row the rank of the column with its label or, without labels, in its place.
func matchRows(rowLabels, columnLabels []string, columnRanks []int32, lines []int) ([]int32, error) {
	if rowLabels == nil {
		return columnRanks, nil
	}
	if numbered := numberedRanks(rowLabels); numbered != nil && numberedRanks(columnLabels) != nil {
		return numbered, nil
	}
	// Labels may repeat, as host names do, if rows and columns are in the same order.
	if slices.Equal(rowLabels, columnLabels) {
		return columnRanks, nil
	}
	unused := make(map[string]int32, len(columnLabels))
	for column, label := range columnLabels {
		unused[label] = columnRanks[column]
	}
	rowRanks := make([]int32, len(rowLabels))
	for row, label := range rowLabels {
		rank, known := unused[label]
		if !known {
			return nil, fmt.Errorf("line %d: the label %.40q is on an earlier row, or on no column", lines[row], label)
		}
		rowRanks[row] = rank
		delete(unused, label)
	}
	return rowRanks, nil
}

// numberedRanks reads labels such as "2" or "rank2" that count from 0 or from 1, in any order.
// It returns nil for any others.
func numberedRanks(labels []string) []int32 {
	if len(labels) == 0 {
		return nil
	}
	prefix := ""
	if !table.IsNumber(labels[0]) {
		prefix = strings.TrimRight(labels[0], "0123456789")
	}
	ranks := make([]int32, len(labels))
	for i, label := range labels {
		number, prefixed := strings.CutPrefix(label, prefix)
		rank, err := table.ParseCount([]byte(number), int64(len(labels)))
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
