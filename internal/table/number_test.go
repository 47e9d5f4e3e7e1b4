package table_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/table"
)

const mostCount = 1 << 56

func TestCounts(t *testing.T) {
	for cell, want := range map[string]int64{
		"0": 0, "-0": 0, "+7": 7, "007": 7, "7.0": 7, "7,00": 7, "0.000": 0, "1234.000": 1234,
		"1e6": 1e6, "1.0E+06": 1e6, "1,5E+06": 1.5e6, "1.234e3": 1234,
		"1,234,567": 1234567, "1.234.567": 1234567, "1 234": 1234, "1\u202f234": 1234, "1'234": 1234,
		"1,234.00": 1234, "1.234,00": 1234, "72057594037927935": mostCount - 1,
	} {
		if got, err := table.ParseCount([]byte(cell), mostCount); err != nil || got != want {
			t.Errorf("%q: got %d, %v; want %d", cell, got, err, want)
		}
	}
	for want, cells := range map[string][]string{
		"ambiguous":       {"1,234", "1.234", "1.000", "+12,000"},
		"not a whole":     {"1.5", "0,123", "1e-3", "1,234.567", "1 234,567"},
		"negative":        {"-1", "-1e3", "-inf"},
		"not a number":    {"NaN", "inf", "12MB", "1,23,4", "1,234,56", "1 2", "0x1p4", "1_000"},
		"too large":       {"1e999"},
		"above the limit": {"72057594037927937", "1e19", "99999999999999999999"},
		"missing":         {""},
	} {
		for _, cell := range cells {
			if got, err := table.ParseCount([]byte(cell), mostCount); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %d, %v; want %q", cell, got, err, want)
			}
		}
	}
}

func TestTheWholeFileSettlesTheDecimalMark(t *testing.T) {
	for cells, want := range map[string]string{
		"1.234 0.5":     "[1.234 0.5]",
		"1,234 0,5":     "[1.234 0.5]",
		"1,234.5 2":     "[1234.5 2]",
		"1.234,5 1,234": "[1234.5 1.234]",
		"1,234 2":       `line 2: "1,234" is ambiguous: write 1234 or 1.234`,
		"0.5 1,234":     `line 3: "1,234" is ambiguous`,
		"1.234 0,5":     `line 3: "0,5" has a decimal comma, but line 2 has "1.234"`,
	} {
		rows := table.NewReader(strings.NewReader("value;note\n" + strings.ReplaceAll(cells, " ", "\n")))
		if err := rows.Header(table.Column{Name: "value"}); err != nil {
			t.Fatal(err)
		}
		var values []float64
		for rows.Next() {
			values = append(values, rows.Number(0))
		}
		got := fmt.Sprint(values)
		if rows.Err() != nil {
			got = rows.Err().Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestEscapeMarksOnlyWhatASpreadsheetWouldChange(t *testing.T) {
	for text, want := range map[string]string{
		"node1": "node1", "17": "17", "10.0.0.1": "10.0.0.1", "inf": "inf", "10.100.100.100": "'10.100.100.100",
		"=1+1": "'=1+1", "@a": "'@a", "+a": "'+a", "'a": "''a", "007": "'007", "1e5": "'1e5",
	} {
		if got := table.Escape(text); got != want || table.Unescape(got) != text {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParseCount(f *testing.F) {
	f.Add("1,234,567.0", int64(math.MaxInt64))
	f.Add("9.3e18", int64(1000))
	f.Fuzz(func(t *testing.T, cell string, most int64) {
		if count, err := table.ParseCount([]byte(cell), most); err == nil && (count < 0 || count > most) {
			t.Errorf("%q gave %d, outside 0 to %d", cell, count, most)
		}
	})
}
