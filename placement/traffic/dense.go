package traffic

import (
	"fmt"

	"github.com/huddle-sched/huddle/internal/table"
)

// dense is a square matrix of bytes as it is read. Whether its top row and left column
// are labels or values shows only once its shape is known, so they wait as text.
type dense struct {
	top, left []string
	lines     []int
	// inner holds the other cells, with rows and columns of the file for ranks.
	inner Matrix
	// rowWidths count empty cells too, and width is the most without trailing empty cells.
	rowWidths []int
	width     int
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
	if len(c.matrix.Flows) == 0 {
		c.matrix.Flows = d.inner.Flows[:0] // each cell is rewritten where it lies
	}
	for _, cell := range d.inner.Flows {
		cell.Src = layout.rowRanks[int(cell.Src)-layout.firstRow]
		cell.Dst = layout.columnRanks[int(cell.Dst)-layout.firstColumn]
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
	d := &dense{}
	for rows.Next() {
		row, width := len(d.left), rows.Filled()
		d.left = append(d.left, rows.Text(0))
		d.lines = append(d.lines, rows.Line())
		d.rowWidths = append(d.rowWidths, rows.Width())
		d.width = max(d.width, width)
		if row == 0 {
			for column := range width {
				d.top = append(d.top, rows.Text(column))
			}
			continue
		}
		if row > max(d.width, d.rowWidths[0]) {
			rows.Failf("a matrix has as many rows as columns (%d), and %s", d.width, headerAdvice)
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
