package traffic_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/placement/traffic"
)

type pair [2]int32

// bytesByPair adds up a matrix.
func bytesByPair(m *traffic.Matrix) map[pair]int64 {
	sums := map[pair]int64{}
	for _, flow := range m.Flows {
		sums[pair{flow.Src, flow.Dst}] += flow.Bytes
	}
	for _, exchange := range m.Exchanges {
		for _, src := range exchange.Ranks {
			for _, dst := range exchange.Ranks {
				if src != dst {
					sums[pair{src, dst}] += exchange.Bytes
				}
			}
		}
	}
	return sums
}

// summary writes a matrix as "RANKS: SRC>DST=BYTES ...", or else the error.
func summary(m *traffic.Matrix, err error) string {
	if err != nil {
		return err.Error()
	}
	sums, text := bytesByPair(m), fmt.Sprint(m.Ranks, ":")
	for _, ends := range slices.SortedFunc(maps.Keys(sums), func(a, b pair) int { return slices.Compare(a[:], b[:]) }) {
		text += fmt.Sprintf(" %d>%d=%d", ends[0], ends[1], sums[ends])
	}
	return text
}

func expectError(t *testing.T, input any, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got %v, want %q", input, err, want)
	}
}

func TestOneJobInEveryForm(t *testing.T) {
	for name, file := range map[string]string{
		"list":                "src,dst,bytes,messages\n0,1,500,1\n1,2,70,1\n2,0,9,1\n",
		"list, other words":   "Run 4 of 7\nBytes;Receiver;Sender\n2e2;1;0\n300;1;0\n70;2;1\n9;0;2\n",
		"bare":                "0,500,0\n0,0,70\n9,0,0\n",
		"bare, from NumPy":    "# bytes\n0.0e+00 5.0e+02 0.0e+00\n0.0e+00 0.0e+00 7.0e+01\n9.0e+00 0.0e+00 0.0e+00\n",
		"bare, with a title":  "Bytes per pair\n0 500 0\n0 0 70\n9 0 0\n",
		"empty diagonal":      ",500,0\n0,,70\n9,0,\n",
		"numbered":            ",0,1,2\n0,0,500,0\n1,0,0,70\n2,9,0,0\n",
		"numbered, no corner": "   0   1   2\n0  0 500 0\n1  0 0 70\n2  9 0 0\n",
		"from 1, shuffled":    "rank,3,1,2\n2,70,0,0\n1,0,0,500\n3,0,9,0\n",
		"numbered columns":    "0,1,2\n0,500,0\n0,0,70\n9,0,0\n",
		"numbered rows":       "r0,0,500,0\nr1,0,0,70\nr2,9,0,0\n",
		"prefixed columns":    "rank1,rank0,rank2\n0,0,70\n500,0,0\n0,9,0\n",
		"named, shuffled":     "host,a,b,c\nc,9,0,0\na,0,500,0\nb,0,0,70\n",
		"repeated names":      "host,a,a,b\na,0,500,0\na,0,0,70\nb,9,0,0\n",
		"monitoring": "I am the program\nE\t0\t1\t400 bytes\t1 msgs sent\t0,1\nI\t0\t1\t100 bytes\t1 msgs sent\nC\t0\t1\t100 bytes\t1 msgs sent\n" +
			"E\t1\t1\t5 bytes\t1 msgs sent\nE 1 2 70 bytes 1 msgs sent\nI\t2\t0\t9 bytes\t1 msgs sent\n",
	} {
		if got, want := summary(traffic.Read(strings.NewReader(file))), "3: 0>1=500 1>2=70 2>0=9"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestMessagesDefaultToOne(t *testing.T) {
	m, err := traffic.Read(strings.NewReader("src,dst,bytes,messages\n0,1,0,5\n1,0,8,\n"))
	if err != nil {
		t.Fatal(err)
	}
	if want := []traffic.Flow{{Dst: 1, Messages: 5}, {Src: 1, Bytes: 8, Messages: 1}}; !slices.Equal(m.Flows, want) {
		t.Errorf("got %v, want %v", m.Flows, want)
	}
}

func TestReadRefusals(t *testing.T) {
	for file, want := range map[string]string{
		"":                               "no traffic found",
		"src,dst,bytes\n":                "no rows",
		"src,dst,bytes\n0,-1,5\n":        `line 2: dst: "-1" is negative`,
		"src,dst,bytes\n1048576,1,5\n":   "line 2: src: \"1048576\" is above the limit",
		"src,dst,bytes\n0,1,1e18\n":      "line 2: bytes: \"1e18\" is above the limit",
		"src,dst,volume\n0,1,5\n1,0,5\n": "needs the header src,dst,bytes",
		"0,1,500\n1,2,70\n2,0,9\n":       "could be a matrix or a list",
		"0,1,500,1\n1,2,70,1\n2,0,9,1\n": "could be a matrix or a list",
		"0,5\n5,0\n1,1\n1,1\n":           "line 4: a matrix has as many rows as columns",
		"0,5,5\n5,0\n5,5,0\n":            "line 2: the row has 2 cells, and others have 3",
		"0,5\nNaN,0\n":                   `line 2: column 1: "NaN" is not a number`,
		",0,1\n0,0,5\n0,5,0\n":           `line 3: the label "0" is on an earlier row`,
		",0,1\n,0,5\n,5,0\n":             `line 2: the label "" is on an earlier row, or on no column`,
		"r1,5,0\nr0,0,5\n":               "the columns need labels too",
		"x,a,b\na,0,5\nc,5,0\n":          `line 3: the label "c"`,
		"# POINT TO POINT\nE\t0\t1\t40":  "line 2: the line is cut short",
		"E\t0\t1\t-4 bytes\t1 msgs sent": `line 1: "-4" is negative`,
	} {
		_, err := traffic.Read(strings.NewReader(file))
		expectError(t, file, err, want)
	}
}

const (
	silentRun     = "testdata/silent/run"
	silentTraffic = "3: 0>1=1024"
)

func TestMonitoringByPrefixFolderOrFiles(t *testing.T) {
	for _, paths := range [][]string{
		{silentRun},
		{filepath.Dir(silentRun)},
		{silentRun + ".2.prof", silentRun + ".0.prof", silentRun + ".1.prof"},
	} {
		if got := summary(traffic.ReadFile(paths...)); got != silentTraffic {
			t.Errorf("%v: got %q, want %q", paths, got, silentTraffic)
		}
	}
}

func TestAMissingRankIsAnError(t *testing.T) {
	for missing := range 3 {
		paths := slices.Delete([]string{silentRun + ".0.prof", silentRun + ".1.prof", silentRun + ".2.prof"}, missing, missing+1)
		_, err := traffic.ReadFile(paths...)
		expectError(t, paths, err, fmt.Sprintf("output of rank %d is missing", missing))
	}
}

func TestAFolderWithOtherFiles(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Dir(silentRun))); err != nil {
		t.Fatal(err)
	}
	prefix := filepath.Join(folder, "run")
	add := func(name, content string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("run", "the program itself")
	add("other.0.prof", "")
	if got := summary(traffic.ReadFile(prefix)); got != silentTraffic {
		t.Errorf("got %q, want %q", got, silentTraffic)
	}
	_, err := traffic.ReadFile(folder)
	expectError(t, folder, err, "several runs")

	add("run.3.prof", "# POINT TO POINT\nD\tMPI_COMM_WORLD\tprocs: 0,1,2,3\n")
	_, err = traffic.ReadFile(prefix)
	expectError(t, prefix, err, "run.3.prof: line 2: this is a run of 4 ranks, and an earlier part has 3")

	if _, err := traffic.ReadFile(prefix + "-absent"); !os.IsNotExist(err) {
		t.Errorf("got %v for a file that does not exist", err)
	}
}

func TestTheExampleReads(t *testing.T) {
	if m, err := traffic.ReadFile("../../examples/traffic.csv"); err != nil || m.Ranks != 24 {
		t.Errorf("got %s", summary(m, err))
	}
}

func FuzzRead(f *testing.F) {
	f.Add("src;dst;bytes\n0;1;1e3\n")
	f.Add(",0,1\n1,5,0\n0,0,5\n")
	f.Add("x a b\nb 5 0\na 0 5\n")
	f.Add("# POINT TO POINT\nE\t0\t0\t4 bytes\t1 msgs sent\nD\tMPI_COMM_WORLD\tprocs: 0\nO2A\t0\t0 bytes\n")
	f.Fuzz(func(t *testing.T, file string) {
		if m, err := traffic.Read(strings.NewReader(file)); err == nil && m.Check() != nil {
			t.Error(m.Check())
		}
	})
}

func BenchmarkReadMillionFlows(b *testing.B) {
	var file strings.Builder
	file.WriteString("src,dst,bytes,messages\n")
	for i := range 1_000_000 {
		fmt.Fprintf(&file, "%d,%d,%d,%d\n", i/64, i%16384, 1000000+i, i%500)
	}
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		if _, err := traffic.Read(strings.NewReader(file.String())); err != nil {
			b.Fatal(err)
		}
	}
}
