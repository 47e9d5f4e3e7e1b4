package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxPlainDigits is the most digits that cannot overflow an int64.
	maxPlainDigits = 18
	groupDigits    = 3
)

// grouped matches digits in groups of three, as in 1,234,567.5 or 1 234.
// It captures the first separator and the fraction.
var grouped = regexp.MustCompile(`^\+?[1-9]\d{0,2}([,. '’\x{a0}\x{202f}])\d{3}(?:[,. '’\x{a0}\x{202f}]\d{3})*([.,]\d+)?$`)

// number is a value and how it was written.
type number struct {
	value float64
	// mark is the decimal point or comma, or zero.
	mark byte
	// doubtful says that the mark could also separate thousands, as in 1,234.
	doubtful bool
}

// IsNumber reports whether a cell is written as a number, be it a negative or an ambiguous one.
func IsNumber(cell string) bool {
	plain, _ := spell(cell)
	_, err := strconv.ParseFloat(plain, 64)
	return err == nil || errors.Is(err, strconv.ErrRange)
}

// spell rewrites a number for strconv: without grouping, and with a decimal point.
func spell(cell string) (plain string, written number) {
	whole, fraction := cell, ""
	if mark := strings.IndexAny(cell, ".,"); mark >= 0 {
		whole, fraction, written.mark = strings.TrimPrefix(cell[:mark], "+"), cell[mark+1:], cell[mark]
	}
	if isDigits(whole) && isDigits(fraction) {
		written.doubtful = len(fraction) == groupDigits && whole != "" && len(whole) <= groupDigits && whole[0] != '0'
	} else if parts := grouped.FindStringSubmatch(cell); parts != nil && !strings.HasPrefix(parts[2], parts[1]) {
		cell, written.mark = strings.ReplaceAll(cell, parts[1], ""), 0
		if mark := strings.IndexAny(cell, ".,"); mark >= 0 {
			written.mark = cell[mark]
		}
	}
	return strings.Replace(cell, ",", ".", 1), written
}

func isDigits(text string) bool { return !strings.ContainsFunc(text, isNotDigit) }

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

func isNotDecimal(r rune) bool { return isNotDigit(r) && !strings.ContainsRune(".eE+-", r) }

func parseNumber(cell string) (number, error) {
	plain, parsed := spell(cell)
	value, err := strconv.ParseFloat(plain, 64)
	switch {
	case cell == "":
		return number{}, errors.New("a number is missing")
	case value < 0:
		return number{}, fmt.Errorf("%.40q is negative", cell)
	case errors.Is(err, strconv.ErrRange):
		return number{}, fmt.Errorf("%.40q is too large", cell)
	case err != nil || strings.ContainsFunc(plain, isNotDecimal): // strconv also reads NaN, Inf and hexadecimal
		return number{}, fmt.Errorf("%.40q is not a number", cell)
	}
	parsed.value = math.Abs(value) // -0 is 0
	return parsed, nil
}

// ParseCount reads a whole number from 0 to most, such as 1000000, 1e6 or 1,000,000.
func ParseCount(cell []byte, most int64) (int64, error) {
	if count, ok := plainCount(cell); ok && count <= most {
		return count, nil
	}
	text := string(cell)
	parsed, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case parsed.doubtful:
		return 0, fmt.Errorf("%q is ambiguous: if it is in thousands, write %s", text, strings.Replace(text, string(parsed.mark), "", 1))
	case parsed.value != math.Trunc(parsed.value):
		return 0, fmt.Errorf("%.40q is not a whole number", text)
	}
	// A float64 would round a long count that is just past the limit into it.
	if count, ok := plainCount(cell); (ok && count > most) || parsed.value >= math.MaxInt64 || int64(parsed.value) > most {
		return 0, fmt.Errorf("%.40q is above the limit of %d", text, most)
	}
	return int64(parsed.value), nil
}

func plainCount(cell []byte) (count int64, ok bool) {
	for _, c := range cell {
		if isNotDigit(rune(c)) {
			return 0, false
		}
		count = count*10 + int64(c-'0')
	}
	return count, len(cell) > 0 && len(cell) <= maxPlainDigits
}

// decimals keeps the first cell of each way to write a fraction, to judge a file as a whole.
type decimals struct {
	point, comma, doubtfulComma sighting
}

type sighting struct {
	line int
	cell string
}

func (d *decimals) note(parsed number, cell []byte, line int) {
	first := &d.point
	switch {
	case parsed.mark == 0:
		return
	case parsed.mark == ',' && parsed.doubtful:
		first = &d.doubtfulComma
	case parsed.mark == ',':
		first = &d.comma
	}
	if first.line == 0 {
		*first = sighting{line: line, cell: string(cell)}
	}
}

func (d *decimals) check() error {
	switch {
	case d.comma.line != 0 && d.point.line != 0:
		return lineError(d.comma.line, "%.40q has a decimal comma, but line %d has %.40q: use one decimal mark, and no thousands separators",
			d.comma.cell, d.point.line, d.point.cell)
	case d.comma.line == 0 && d.doubtfulComma.line != 0:
		cell := d.doubtfulComma.cell
		return lineError(d.doubtfulComma.line, "%q is ambiguous: write %s or %s",
			cell, strings.Replace(cell, ",", "", 1), strings.Replace(cell, ",", ".", 1))
	}
	return nil
}
