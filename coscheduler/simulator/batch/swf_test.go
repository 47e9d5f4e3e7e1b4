package batch

import (
	"bytes"
	"compress/gzip"
	"context"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	header = "; Computer: a small one\n; MaxNodes: 4\n; MaxProcs: 8\n"
	rows   = `1 0 5 100 4 -1 -1 2 1000 -1 1 1 1 -1 -1 -1 -1 -1
2 10 -1 30 3 -1 -1 -1 -1 -1 0 1 1 -1 -1 -1 -1 -1
3 20 -1 0 1 -1 -1 1 60 -1 5 1 1 -1 -1 -1 -1 -1
4 30 -1 40 9 -1 -1 9 60 -1 1 1 1 -1 -1 -1 -1 -1
`
	log = header + rows
)

func TestALogReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := Workload{Processors: 8, Skipped: 2, Jobs: []Job{
		{ID: "1", Run: 100 * time.Second, Estimate: 1000 * time.Second, Processors: 2},
		{ID: "2", Submit: 10 * time.Second, Run: 30 * time.Second, Estimate: 30 * time.Second, Processors: 3},
	}}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write([]byte(log)); err != nil || writer.Close() != nil {
		t.Fatal("the log could not be packed")
	}
	for name, text := range map[string]string{
		"plain":         log,
		"gzip":          packed.String(),
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n"),
		"tabs":          strings.ReplaceAll(log, " ", "\t"),
		"commas":        strings.ReplaceAll(header, "\n", ",,,\n") + strings.ReplaceAll(rows, " ", ","),
		"semicolons":    strings.ReplaceAll(header, "\n", ";;;\n") + strings.ReplaceAll(rows, " ", ";"),
		"letter case":   strings.ToLower(log),
		"title":         "Jobs of 2024\n\n" + header + "job submit wait run\n" + strings.ReplaceAll(rows, "\n", "\n\n  ; a note\n"),
		"long header":   strings.Repeat("; a note\n", 500) + log,
		"other numbers": strings.NewReplacer("1000", "1e3", " -1", " -1.00", " 30 ", " 30.0 ").Replace(log),
	} {
		if got, err := ReadSWF(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestTheMachineIsSizedWithoutMaxProcs(t *testing.T) {
	for header, want := range map[string]int{"": 9, "; MaxProcs: -1\n; MaxNodes: 16\n": 16, "; MaxNodes: 4\n": 9, "; MaxProcs: 1e3 (in all)\n": 1000} {
		if got, err := ReadSWF(strings.NewReader(header + rows)); err != nil || got.Processors != want {
			t.Errorf("%q: %d processors, %v, want %d", header, got.Processors, err, want)
		}
	}
}

func TestABadLogIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "no job was found",
		header:                                  "no job was found",
		header + "1 0 5 100\n":                  "line 4: .*4 fields",
		log + "5 40 -1 10 1 -1 -1 1 6":          "line 8: .*9 fields",
		strings.Replace(log, "100", "NaN", 1):   "line 4: column 4: .*not a number",
		strings.Replace(log, "100", "-7", 1):    "line 4: column 4: .*negative",
		strings.Replace(log, "100", "1e30", 1):  "line 4: column 4: .*100 years",
		strings.Replace(log, " 2 ", " 2.5 ", 1): "line 4: column 8: .*whole",
		"; MaxProcs: 99999999\n" + rows:         "MaxProcs: .*limit",
		"; MaxProcs: 1,024\n" + rows:            "MaxProcs: .*ambiguous",
		"; MaxProcs: 1\n" + rows:                "none of the log's 4 jobs",
	} {
		if _, err := ReadSWF(strings.NewReader(text)); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzReadSWF(f *testing.F) {
	f.Add(log)
	f.Add(strings.ReplaceAll(rows, " ", ","))
	f.Fuzz(func(t *testing.T, text string) {
		workload, err := ReadSWF(strings.NewReader(text))
		if err != nil {
			return
		}
		result, _ := Run(context.Background(), workload, DefaultConfig(), nil)
		for _, job := range result.Jobs {
			if job.Start < job.Submit || job.End < job.Start {
				t.Errorf("job %+v ran backwards", job)
			}
		}
	})
}
