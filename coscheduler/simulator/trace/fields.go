package trace

import (
	"math"
	"strconv"

	"github.com/huddle-sched/huddle/internal/table"
)

// fields is a line of a trace, split up. What is wrong with one of them ends the reading, and reads as zero.
type fields struct {
	*table.Lines
	cells [][]byte
}

// next moves to the next line that has any cells, which blanks or the separator divide.
func (f *fields) next(separator byte) bool {
	for f.Next() {
		line, start := f.Bytes(), 0
		f.cells = f.cells[:0]
		for i, c := range line {
			if c <= ' ' || c == separator {
				if i > start {
					f.cells = append(f.cells, line[start:i])
				}
				start = i + 1
			}
		}
		if start < len(line) {
			f.cells = append(f.cells, line[start:])
		}
		if len(f.cells) > 0 && f.cells[0][0] != '#' {
			return true
		}
	}
	return false
}

func (f *fields) cell(i int) []byte {
	if i >= len(f.cells) {
		f.Failf("%.60q is cut short: it needs at least %d fields", f.Bytes(), i+1)
		return nil
	}
	return f.cells[i]
}

func (f *fields) count(i int, most int64) int64 {
	value, err := table.ParseCount(f.cell(i), most)
	if err != nil {
		f.Failf("field %d: %w", i+1, err)
		return 0
	}
	return value
}

func (f *fields) rank(i int) int32 { return int32(f.count(i, MaxRanks-1)) }

// code reads a whole number that may be negative, such as a tag.
func (f *fields) code(i int) int32 {
	if cell := f.cell(i); len(cell) > 1 && cell[0] == '-' {
		f.cells[i] = cell[1:]
		defer func() { f.cells[i] = cell }()
		return -int32(f.count(i, math.MaxInt32))
	}
	return int32(f.count(i, math.MaxInt32))
}

// seconds reads a length of time, of which perSecond make a second.
func (f *fields) seconds(i int, perSecond float64) float64 {
	value, err := strconv.ParseFloat(string(f.cell(i)), 64)
	if value /= perSecond; err != nil || !(value >= 0 && value <= maxBurstSeconds) {
		f.Failf("field %d: %.40q is not a number from 0 to %g", i+1, f.cell(i), maxBurstSeconds*perSecond)
		return 0
	}
	return value
}
