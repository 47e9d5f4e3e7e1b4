package table_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/internal/table"
)

// readHosts reads a table of hosts and bytes as "host=bytes" words.
func readHosts(input io.Reader) (string, error) {
	text, err := table.Text(input, table.MaxBytes)
	if err != nil {
		return "", err
	}
	rows := table.NewReader(text)
	if err := rows.Header(table.Column{Name: "host", Aliases: []string{"node"}}, table.Column{Name: "bytes"}); err != nil {
		return "", err
	}
	var words []string
	for rows.Next() {
		words = append(words, fmt.Sprintf("%s=%d", rows.Text(0), rows.Count(1, 1<<40)))
	}
	return strings.Join(words, " "), rows.Err()
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, text); err != nil || writer.Close() != nil {
		t.Fatal("cannot pack the text")
	}
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "host,bytes\na,1000000\nb,7\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"clean":               clean,
		"gzip":                gzipped(t, clean),
		"BOM":                 "\ufeff" + clean,
		"UTF-16":              wide,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline":    strings.TrimSpace(clean),
		"semicolons":          "sep=;\nhost;bytes\na;1,0E+06\nb;7,00\n",
		"tabs":                "host\tnote\tbytes\na\t\t1e6\nb\tx, y\t7\n",
		"blanks":              "  host    bytes \n  a \t 1000000\n  b  7  \n",
		"case, order, spaces": " Bytes , HOST\n 1.0E+06 ,a\n7.0,\u00a0b\n",
		"alias":               "node,bytes\na,1000000\nb,7\n",
		"name before alias":   "node,host,bytes\nx,a,1000000\ny,b,7\n",
		"extra columns":       ",host,note,bytes,\n0,a,\"two\nlines, \"\"quoted\"\"\",1000000,\n1,b,5\" disk,7,\n",
		"empty rows":          "\n,\nhost,bytes\n,,\na,1000000\n\n\"\",\"\"\nb,7\n \n",
		"title":               "Traffic, January\n\n" + clean,
		"title names columns": "bytes by host\n" + clean,
		"comments":            "# bytes by host\nhost,bytes\n# a \"remark\na,1000000\n  #b,9\nb,7\n",
		"header in a comment": "# host bytes\na 1000000\nb 7\n",
		"quoted":              "\"host\",\"bytes\"\n\"a\", \"1,000,000\" \n\"b\",\"7\"\n",
		"files joined":        "host,bytes\na,1000000\nhost,bytes\nb,7\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readHosts(iotest.OneByteReader(strings.NewReader(file)))
			if want := "a=1000000 b=7"; err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestRefusalsNameTheLineAndCause(t *testing.T) {
	packed := gzipped(t, "host,bytes\na,123456\n")
	for _, test := range []struct{ file, want string }{
		{"", "no header line names the columns host,bytes"},
		{"host,size\na,1\n", "no header line names the columns host,bytes"},
		{"host,bytes,Bytes\n", `line 1: two columns are headed "bytes"`},
		{"title\r\n\r\nhost,bytes\r\na,x\r\n", `line 4: bytes: "x" is not a number`},
		{"host,bytes\na\n", "line 2: bytes: a number is missing"},
		{"host,bytes\na,1,234\n", "line 2: the row has 3 cells and the header 2"},
		{"host;bytes\na;1,234\n", `line 2: bytes: "1,234" is ambiguous: if it is in thousands, write 1234`},
		{"bytes,host\n#REF!,a\n", `line 2: bytes: "#REF!" is not a number`},
		{"host,bytes\n\"a,1\nb,2\n", "line 2: a quote is opened and never closed"},
		{"host,bytes\n" + strings.Repeat("1,", table.MaxColumns+1), "line 2: a row has at most"},
		{"host,bytes\n" + strings.Repeat("1", table.MaxLineBytes+1), "line 2: a line has at most 16 MiB"},
		{packed[:len(packed)-10], "cut short"},
		{packed[:4], "gzip header is damaged"},
	} {
		if _, err := readHosts(strings.NewReader(test.file)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %q", test.file, err, test.want)
		}
	}
}

func TestTheLimitIsOnTheUnpackedSize(t *testing.T) {
	const limit = 1 << 20
	for size, fits := range map[int]bool{limit: true, limit + 1: false} {
		text, err := table.Text(strings.NewReader(gzipped(t, strings.Repeat("\n", size))), limit)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(io.Discard, text); (err == nil) != fits {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}

func TestReadsWhatTheStandardWriterWrites(t *testing.T) {
	cell := rapid.Map(rapid.StringOf(rapid.SampledFrom([]rune("aé1 ,;\t\"\n'=#"))), strings.TrimSpace)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(cell).Draw(t, "cells")
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter")
		records := [][]string{{"text", "n"}}
		for _, text := range want {
			records = append(records, []string{table.Escape(text), "1"})
		}
		if err := writer.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		rows := table.NewReader(&file)
		err := rows.Header(table.Column{Name: "text"})
		var got []string
		for rows.Next() {
			got = append(got, table.Unescape(rows.Text(0)))
		}
		if err != nil || rows.Err() != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v, %v", got, err, rows.Err())
		}
	})
}

// FuzzReader checks that the result does not depend on how the input is cut into reads.
func FuzzReader(f *testing.F) {
	f.Add("title\r\nhost;bytes\r\"a\n\"\"b\";1,5e3\n#c\n")
	f.Add("# host bytes\na 1'000\n")
	f.Fuzz(func(t *testing.T, file string) {
		whole, wholeErr := readHosts(strings.NewReader(file))
		piecemeal, piecemealErr := readHosts(iotest.OneByteReader(strings.NewReader(file)))
		if (wholeErr == nil) != (piecemealErr == nil) || (wholeErr == nil && whole != piecemeal) {
			t.Errorf("at once: %q, %v; by the byte: %q, %v", whole, wholeErr, piecemeal, piecemealErr)
		}
	})
}
