package formats_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
)

func written(t testing.TB, c cluster.Cluster) string {
	t.Helper()
	var file strings.Builder
	if err := formats.Write(&file, c); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func expectCluster(t *testing.T, file string, want cluster.Cluster) {
	t.Helper()
	got, err := formats.Read(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%v in\n%s", err, file)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryFieldSurvivesInJSONAndYAML(t *testing.T) {
	link := cluster.Link{
		Latency: 1.5, Bandwidth: 25000, SingleFlow: 9000, Load: 12, Origin: cluster.Measured,
		MeasuredAt: time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC), Stale: true,
	}
	want := cluster.Cluster{
		Switches: []cluster.Switch{{Name: "root"}, {Name: "leaf", Uplink: &cluster.Uplink{To: "root", Link: link}}},
		Nodes: []cluster.Node{{Name: "idle"}, {
			Name: `<a>"`, Address: "10.0.0.1", CPUs: 8, Memory: 3 * cluster.GiB, GPUs: 2, Arch: "arm64", CPUMHz: 2400,
			Labels: map[string]string{"Rack": "1"}, Origin: cluster.Measured, Uplink: &cluster.Uplink{To: "leaf", Link: link},
			Position: &cluster.Position{Coordinates: []float64{-1, 2}, Height: 3},
		}},
		Links:       []cluster.Pair{{Ends: cluster.Ends{From: "a", To: "b"}, Link: link}},
		Unreachable: []cluster.Ends{{From: "b", To: "a"}},
	}
	file := written(t, want)
	expectCluster(t, file, want)
	expectCluster(t, "# JSON is YAML too\n"+file, want)
	expectCluster(t, written(t, cluster.Cluster{}), cluster.Cluster{})
	if entries := strings.Count(file, "\n    {"); entries != 6 {
		t.Errorf("%d of 6 entries start a line:\n%s", entries, file)
	}
}

const yamlCluster = `---
switches: [{name: 1}]
nodes:
  - &first
    name: 007
    cpus: 8.0
    memory: 4096
    labels: {rack: 1.10, fast: true}
    uplink: &uplink {to: 1, latency_us: 0, bandwidth_mbps: 1e4, measured_at: 2026-01-31T12:00:00Z}
  - {<<: *first, name: b, labels: null}
  - {name: c, cpus: 0, uplink: *uplink}
`

func TestYAMLKeepsNamesAsTextAndFollowsAliases(t *testing.T) {
	uplink := &cluster.Uplink{To: "1", Link: cluster.Link{Bandwidth: 10000, MeasuredAt: time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)}}
	expectCluster(t, yamlCluster, cluster.Cluster{
		Switches: []cluster.Switch{{Name: "1"}},
		Nodes: []cluster.Node{
			{Name: "007", CPUs: 8, Memory: 4096, Labels: map[string]string{"rack": "1.10", "fast": "true"}, Uplink: uplink},
			{Name: "b", CPUs: 8, Memory: 4096, Uplink: uplink},
			{Name: "c", Uplink: uplink},
		},
	})
}

// aliasBomb has ten levels, each of which names the one before ten times.
func aliasBomb(level string) string {
	file := "l0: &l0 {a: b}\n"
	for i := range 10 {
		file += fmt.Sprintf("l%d: &l%[1]d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
	}
	return file
}

func TestRefusalsNameTheFieldOrLine(t *testing.T) {
	node := func(fields string) string {
		return "{\"nodes\": [\n{\"name\": \"a\", \"cpus\": 1},\n{\"name\": \"b\"" + fields + "}]}"
	}
	for _, test := range []struct{ file, want string }{
		{" \n", "empty"},
		{"# nothing\n", "only comments"},
		{"{}", "nodes: missing"},
		{"[1]", "a cluster file is an object"},
		{`{"nodes": {}}`, "line 1: nodes: must be a list"},
		{`{"nodes": [], "nodes": []}`, "nodes: given twice"},
		{"{\n\"node\": []}", `line 2: unknown field "node"`},
		{"{\"nodes\": []}\n{}", "line 2: not valid JSON"},
		{"{\"nodes\": [\n", "not valid JSON: unexpected end"},
		{node(`, "cpus": 1,`), "line 3: not valid JSON"},
		{node(``), "line 3: nodes[1].cpus: missing"},
		{node(`, "cpus": null`), "nodes[1].cpus: missing"},
		{node(`, "cpu": 1`), `line 3: nodes[1]: unknown field "cpu"`},
		{node(`, "cpus": 1.5`), "nodes[1].cpus: must be a whole number, found 1.5"},
		{node(`, "cpus": 1e30`), "nodes[1].cpus: must be a whole number"},
		{node(`, "cpus": 1, "arch": 64`), "nodes[1].arch: must be text"},
		{node(`, "cpus": 1, "memory": "lots"`), `nodes[1].memory: "lots" is not a size`},
		{node(`, "cpus": 1, "uplink": {}`), "nodes[1].uplink.to: missing"},
		{node(`, "cpus": 1, "uplink": {"to": "s", "bandwidth_mbps": 1}`), "nodes[1].uplink.latency_us: missing"},
		{node(`, "cpus": 1, "uplink": {"latency_us": "1"}`), "nodes[1].uplink.latency_us: must be a number"},
		{node(`, "cpus": 1, "uplink": {"measured_at": "today"}`), `nodes[1]: measured_at "today" is not a time`},
		{node(`, "position": {"coordinates_us": [` + strings.Repeat("0,", 1<<20) + "0]}"), "nodes[1]: an entry has at most 1 MiB"},
		{`{"links": [{"from": "a", "to": "b", "latency_us": 1}]}`, "links[0].bandwidth_mbps: missing"},
		{`{"unreachable": [{"from": "a"}]}`, "unreachable[0].to: missing"},
		{`{"switches": [` + strings.Repeat("{},", cluster.MaxNodes) + "{}]}", "switches: has at most 200000 entries"},
		{"nodes:\n- {name: a, cpus: 1}\n\n- name: b\n  cpus: many\n", "line 4: nodes[1].cpus: must be a whole number"},
		{"nodes:\n- name: a\n  name: b\n", `line 3: "name" is given twice`},
		{"nodes:\n- cpus: .nan\n", `line 2: ".nan" is not a finite number`},
		{"nodes:\n- cpus: 010\n", `line 2: "010" is ambiguous`},
		{"nodes:\n\t- a\n", "line 2"},
		{"nodes: []\n---\nnodes: []\n", "line 2: a second YAML document"},
		{"nodes: &loop [*loop]\n", "an alias refers to itself"},
		{"nodes: &loop {<<: *loop}\n", "an alias refers to itself"},
		{aliasBomb("[%[2]s]"), "aliases expand the file"},
		{aliasBomb("{<<: [%[2]s]}"), "aliases expand the file"},
		{strings.Repeat("#", formats.MaxYAMLBytes+1), "use JSON"},
	} {
		if _, err := formats.Read(strings.NewReader(test.file)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.100q: got %v, want %q", test.file, err, test.want)
		}
	}
}

func TestReadFileChecksTheClusterAndNamesThePath(t *testing.T) {
	network, err := formats.ReadFile("../../examples/cluster.json")
	if err != nil {
		t.Fatal(err)
	}
	if network.Parent(0) == network.Parent(1) || network.Parent(0) != network.Parent(2) {
		t.Error("the example's nodes should alternate between its racks")
	}
	path := filepath.Join(t.TempDir(), "bad.yaml")
	if err := os.WriteFile(path, []byte("nodes: [{name: a, cpus: -1}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := formats.ReadFile(path); err == nil || !strings.HasPrefix(err.Error(), path+": nodes[0].cpus") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(yamlCluster))
	f.Add([]byte(`{"nodes": [{"name": "a", "cpus": 1}], "links": [{"from": "a", "to": "b", "latency_us": 1, "bandwidth_mbps": 2}]}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		described, err := formats.Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		if _, err := cluster.NewNetwork(described); err == nil {
			expectCluster(t, written(t, described), described)
		}
	})
}

func BenchmarkRead10000Nodes(b *testing.B) {
	var described cluster.Cluster
	for i := range 10_000 {
		uplink := &cluster.Uplink{To: fmt.Sprint("rack", i/40), Link: cluster.Link{Latency: 1.5, Bandwidth: 25000}}
		described.Nodes = append(described.Nodes, cluster.Node{Name: fmt.Sprint("node", i), CPUs: 64, Memory: 256 * cluster.GiB, Uplink: uplink})
	}
	file := written(b, described)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := formats.Read(strings.NewReader(file)); err != nil {
			b.Fatal(err)
		}
	}
}
