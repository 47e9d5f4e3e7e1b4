package formats_test

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster/formats"
)

func expectMatrix(t rapid.TB, file string, want formats.Matrix) {
	t.Helper()
	got, err := formats.ReadMatrix(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%v in\n%s", err, file)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Fatalf("%s in\n%s", diff, file)
	}
}

func expectRoundTrip(t rapid.TB, m formats.Matrix) (file string) {
	t.Helper()
	var out strings.Builder
	if err := formats.WriteMatrix(&out, m); err != nil {
		t.Fatal(err)
	}
	expectMatrix(t, out.String(), m)
	return out.String()
}

func TestMatrixForms(t *testing.T) {
	gap := math.NaN()
	want := formats.Matrix{Names: []string{"a", "b", "c"}, Values: [][]float64{{0, 1.125, gap}, {0.5, 0, 2}, {3, gap, gap}}}
	for _, file := range []string{
		"node,a,b,c\na,0,1.125,\nb,0.5,0,2\nc,3,,\n",
		"NODE,A,B,C\na,0,1.125,\nb,0.5,0,2\nc,3,,\n",
		"Round trips, ms\n\n,a,b,c\nc,3,,\na,0,1.125,\n,,,\nb,5e-1,0,2\n",
		"\ufeffNode;a;b;c;\r\na;0;1,125;;\r\nb;0,5;0;2;\r\nc;3;;;\r\n",
		"from\\to\ta\tb\tc\na\t0\t1.125\t\nb\t0.5\t0\t2\nc\t3\t\t\n",
		"\"a\" \"b\" \"c\"\n\"a\" 0 1.125 NA\n\"b\" 0.5 0 2\n\"c\" 3 NA -\n",
	} {
		expectMatrix(t, file, want)
	}
}

func TestMatrixRefusals(t *testing.T) {
	for file, want := range map[string]string{
		"":                          "no matrix found",
		"node,a,b\nx,0,1\ny,1,0\n":  `line 2: the line above names no node "x"`,
		"node,a,a\na,0,1\n":         `two nodes are named "a"`,
		"node,a,,b\na,0,1,2\n":      "node 2 has no usable name",
		"node,a,b\na,0,1\n":         `"b" has a column but no row`,
		"node,a,b\na,0,1\nc,1,0\n":  `line 3: the header has no node "c"`,
		"node,a,b\na,0,1\na,1,0\n":  `line 3: "a" has a row already`,
		"node,a,b\na,0\nb,1,0\n":    "line 2: the row has 1 values and the header 2 nodes",
		"node,a,b\na,0,1,5\nb,1,0":  "line 2: the row has 3 values",
		"node,a,b\na,0,-1\nb,1,0\n": `line 2: column 3: "-1" is negative`,
		"node,a,b\na,0,1\nb,NaN,0":  `line 3: column 2: "NaN" is not a number`,
		"node;a;b\na;0;1,234\nb;;0": `line 2: "1,234" is ambiguous`,
		"node" + strings.Repeat(",a", formats.MaxMatrixNodes+1) + "\na,0": "at most 8192 nodes",
	} {
		if _, err := formats.ReadMatrix(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", file, err, want)
		}
	}
	if err := formats.WriteMatrix(io.Discard, formats.Matrix{Names: []string{"a"}}); err == nil {
		t.Error("a matrix without rows was written")
	}
}

func TestWrittenNamesStayText(t *testing.T) {
	file := expectRoundTrip(t, formats.Matrix{Names: []string{"=1+1"}, Values: [][]float64{{0}}})
	if want := "node,'=1+1\n'=1+1,0\n"; file != want {
		t.Errorf("got %q, want %q", file, want)
	}
}

func TestMatricesReadBackTheSame(t *testing.T) {
	name := rapid.StringOfN(rapid.SampledFrom([]rune(`aé01.,;|"'=#-`)), 1, 4, -1)
	value := rapid.OneOf(rapid.Float64Range(0, 1e6), rapid.Just(math.NaN()))
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "names")
		row := rapid.SliceOfN(value, len(names), len(names))
		expectRoundTrip(t, formats.Matrix{Names: names, Values: rapid.SliceOfN(row, len(names), len(names)).Draw(t, "values")})
	})
}

func FuzzReadMatrix(f *testing.F) {
	f.Add("title\nnode;a;'=b\n'=b;1,5;\na;0;2\n")
	f.Fuzz(func(t *testing.T, file string) {
		if m, err := formats.ReadMatrix(strings.NewReader(file)); err == nil {
			expectRoundTrip(t, m)
		}
	})
}
