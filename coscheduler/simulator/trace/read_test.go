package trace

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/huddle-sched/huddle/placement/traffic"
)

const (
	rank0 = "0 init\n0 compute 1.5e3\n0 compute 500\n0 isend 1 7 10 0\n0 wait 0 1 7\n0 gather 3 1 1 1\n0 alltoallv 3 1 2 2 1 1 1 1\n0 finalize\n"
	rank1 = "1 init x\n1 recv -333 -444 10\n1 send -666 0 1\n1 gather 3 3 1\n1 reducescatter 4 5 100\n"
	limit = 1 << 20
)

var wantRanks = []Rank{
	{Ops: []Op{{Kind: Compute, Size: 2000}, {Kind: Send, Flags: NonBlocking, Peer: 1, Tag: 7, Size: 80}, {Kind: Wait, Flags: Outgoing, Peer: 1, Tag: 7},
		{Kind: Gather, Peer: 1, Size: 12}, {Kind: Alltoall, Flags: PerPeer}, {Kind: Compute}}, sizes: []int64{4, 8}},
	{Ops: []Op{{Kind: Receive, Peer: Any, Tag: Any}, {Kind: Gather, Peer: 1, Tag: 1, Size: 24},
		{Kind: Alltoall, Flags: PerPeer, Tag: 1}, {Kind: Compute, Size: 100}}, sizes: []int64{32, 40}},
}

func expectRanks(t *testing.T, name string, got *Trace, err error, want []Rank) {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", name, err)
	} else if diff := cmp.Diff(want, got.Ranks, cmp.AllowUnexported(Rank{})); diff != "" {
		t.Errorf("%s: %s", name, diff)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func archive(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		headerErr := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))})
		if _, err := w.Write([]byte(files[name])); errors.Join(headerErr, err) != nil {
			t.Fatal(headerErr, err)
		}
	}
	w.Close()
	return gzipped(packed.String())
}

func TestSimGridAsPeopleSaveIt(t *testing.T) {
	text := rank0 + rank1
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, input := range map[string]string{
		"plain": text, "ranks in any order": rank1 + rank0, "gzipped": gzipped(text), "UTF-16": wide, "capitals": strings.ToUpper(text),
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "tabs": strings.ReplaceAll(text, " ", "\t "),
		"comments and empty lines": "\n# recorded today\n" + strings.ReplaceAll(text, "\n", "\n\n# next\n"),
		"an archive":               archive(t, map[string]string{"t/index.txt": "a\nb\n", "t/._a": "\x00\x05\xff", "t/a": rank0, "t/b": rank1}),
	} {
		got, err := Read(strings.NewReader(input), limit)
		expectRanks(t, name, got, err, wantRanks)
	}
}

func TestIndexFiles(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cg.A")
	files := map[string]string{"index.txt": "\ufeffa.txt\r\n\r\n" + filepath.Join(folder, "b.gz"), "a.txt": rank0, "b.gz": gzipped(rank1),
		"lost.txt": "a.txt\nc.txt", "half.txt": "b.gz", "bad.txt": "a.txt\nlost.txt"}
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{folder, filepath.Join(folder, "index.txt")} {
		got, err := ReadFile(path)
		if expectRanks(t, path, got, err, wantRanks); err == nil && got.Name != "cg.A" {
			t.Errorf("%s is named %s", path, got.Name)
		}
	}
	for name, want := range map[string]string{"lost.txt": "line 2: there is no file", "half.txt": "no events of rank 0", "bad.txt": "lost.txt: line 1: field 1"} {
		if _, err := ReadFile(filepath.Join(folder, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

const header = "#DIMEMAS:\"a:3(9)\":1,99:2(1,1),1,0,0   \nd:1:4:2:1:0\n"

func TestDimemas(t *testing.T) {
	got, err := Read(strings.NewReader(header+`1:0:0:0.000002
20:0:0:5:1
0:0:0
2:0:0:1:-1:64:3:38:3
10:0:0:1:4:1:0:16:0:1
10:0:0:10:4:1:0:8:0
3:1:0:0:64:3:38:1
3:1:0:0:-1:64:3:38:2
3:1:0:0:-1:64:3:38:2
10:1:0:17:4:0:0:0:16:0
10:1:0:17:4:0:0:0:0:2
s:0:119`), limit)
	expectRanks(t, "a.dim", got, err, []Rank{
		{Ops: []Op{{Kind: Compute, Size: 2000}, {Kind: Send, Flags: Rendezvous | Detached, Peer: 1, Size: 64, Tag: 3, Group: 38},
			{Kind: Broadcast, Peer: 1, Tag: 1, Size: 16, Group: 1}, {Kind: Reduce, Tag: 1, Size: 8, Group: 1}}},
		{Ops: []Op{{Kind: Receive, Flags: NonBlocking, Size: 64, Tag: 3, Group: 38}, {Kind: Wait, Size: 64, Tag: 3, Group: 38},
			{Kind: Receive, Size: 64, Tag: 3, Group: 38}, {Kind: Broadcast, Peer: 1, Size: 16, Group: 1}}},
	})
}

func TestBadTraces(t *testing.T) {
	half := strings.Repeat("0 compute 12345\n", limit/32)
	whole := archive(t, map[string]string{"a": half})
	for text, want := range map[string]string{
		"":                            "neither a Dimemas trace",
		"0 init\n0 jump 1":            `line 2: "jump" is not an action`,
		"0 compute NaN":               `line 1: field 3: "NaN" is not a number from 0`,
		"0 compute -1":                `"-1" is not a number from 0`,
		"0 send 0 0":                  `line 1: "0 send 0 0" is cut short`,
		"0 send 0 0 -5":               `field 5: "-5" is negative`,
		"0 send 0 0 1e14 0":           "above the limit",
		"0 send 0 0 1 99":             "99 is not one of SimGrid's datatypes",
		"0 init\n0 send 4 0 1":        "line 2: there is no rank 4",
		"0 bcast 1 1":                 "there is no rank 1",
		"1 init\n0 scatterv 1":        "line 2: scatterv among 2 ranks",
		"0 init\n2 init":              "no events of rank 1",
		"#DIMEMAS:":                   "the header should be like",
		`#DIMEMAS:"":0:999999999(1)`:  "from 1 to 65536 tasks",
		header + "1:2:0:1":            `line 3: field 2: "2" is above the limit of 1`,
		header + "1:0:1:1":            "only one thread",
		header + "10:0:0:0:9:0:0:0:0": "communicator 9 has not been declared",
		header + "d:1:5:2:0:0":        "lists a task twice",
		header + "4:0:0":              `"4" is not a kind of record`,
		gzipped(half + half + half):   "larger than the limit of 1.0 MiB",
		whole[:len(whole)*3/4]:        "cut short",
		archive(t, map[string]string{"a": half, "b": half}):   "archive is larger than the limit",
		archive(t, map[string]string{"a": rank0, "b": rank0}): "a and b hold the same rank",
	} {
		if _, err := Read(strings.NewReader(text), limit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestGeneratedTracesSendTheirPattern(t *testing.T) {
	sum := func(m *traffic.Matrix) (bytes, messages int64) {
		for _, flow := range m.Flows {
			bytes, messages = bytes+flow.Bytes, messages+flow.Messages
		}
		for _, exchange := range m.Exchanges {
			pairs := int64(len(exchange.Ranks) * (len(exchange.Ranks) - 1))
			bytes, messages = bytes+pairs*exchange.Bytes, messages+pairs*exchange.Messages
		}
		return bytes, messages
	}
	for _, pattern := range []string{"ring", "ring:steps=3", "halo3d", "allreduce:algorithm=ring", "alltoall", "alltoall:steps=2", "none"} {
		matrix, err := traffic.FromPattern(pattern, 8)
		if err != nil {
			t.Fatal(err)
		}
		generated, err := Generate(pattern, matrix, time.Millisecond, 5)
		if err != nil {
			t.Fatal(err)
		}
		sent, err := generated.Traffic()
		if err != nil {
			t.Fatal(err)
		}
		wantBytes, wantMessages := sum(matrix)
		if bytes, messages := sum(sent); bytes != wantBytes || messages != wantMessages {
			t.Errorf("%s sends %d bytes in %d messages, want %d in %d", pattern, bytes, messages, wantBytes, wantMessages)
		}
	}
}
