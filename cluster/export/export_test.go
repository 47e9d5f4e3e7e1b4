package export_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/export"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/cluster/infer/latency"
)

// tree builds a network from paths such as "spine/rack-1/n1".
func tree(paths ...string) (c cluster.Cluster) {
	seen := map[string]bool{}
	for _, path := range paths {
		var uplink *cluster.Uplink
		names := strings.Split(path, "/")
		for _, name := range names[:len(names)-1] {
			if !seen[name] {
				c.Switches, seen[name] = append(c.Switches, cluster.Switch{Name: name, Uplink: uplink}), true
			}
			uplink = &cluster.Uplink{To: name, Link: cluster.Worst(nil)}
		}
		c.Nodes = append(c.Nodes, cluster.Node{Name: names[len(names)-1], Uplink: uplink})
	}
	return c
}

func twoRacks() cluster.Cluster {
	return tree("spine/rack-2/n10", "spine/rack-1/n2", "spine/rack-2/n9", "spine/rack-1/n1")
}

func arrange(c cluster.Cluster, listed ...string) (*export.Switch, error) {
	network, err := cluster.NewNetwork(c)
	if err != nil {
		return nil, err
	}
	return export.Arrange(network, listed)
}

func tryWrite(format string, c cluster.Cluster, listed ...string) (string, error) {
	top, err := arrange(c, listed...)
	if err != nil {
		return "", err
	}
	return export.Formats()[slices.IndexFunc(export.Formats(), func(f export.Format) bool { return f.Name == format })].Write(top)
}

func write(t rapid.TB, format string, c cluster.Cluster, listed ...string) string {
	t.Helper()
	text, err := tryWrite(format, c, listed...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func same[T any](t rapid.TB, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestSlurm(t *testing.T) {
	same(t, write(t, "slurm", twoRacks()), "SwitchName=rack-1 Nodes=n[1-2]\nSwitchName=rack-2 Nodes=n[9-10]\nSwitchName=spine Switches=rack-[1-2]\n")
	same(t, write(t, "slurm-block", twoRacks()), "BlockName=rack-1 Nodes=n[1-2]\nBlockName=rack-2 Nodes=n[9-10]\nBlockSizes=2,4\n")
	var got, want any
	same(t, yaml.Unmarshal([]byte(write(t, "slurm-yaml", tree("no/007/1e3"))), &got), nil)
	same(t, yaml.Unmarshal([]byte(`
- {topology: huddle, cluster_default: true, tree: {switches: [{switch: "007", nodes: "1e3"}, {switch: "no", children: "007"}]}}
- {topology: huddle-blocks, cluster_default: false, block: {block_sizes: [1], blocks: [{block: "007", nodes: "1e3"}]}}`), &want), nil)
	same(t, got, want)
}

func TestBlocksArePairedOnlyWhereTheTreeIs(t *testing.T) {
	for paths, want := range map[string]string{
		"s/p/a/1 s/q/b/2 s/p/c/3 s/q/d/4": "BlockName=a Nodes=1\nBlockName=c Nodes=3\nBlockName=b Nodes=2\nBlockName=d Nodes=4\nBlockSizes=1,2,4\n",
		"s/p/a/1 s/q/b/2 s/q/c/3":         "BlockName=a Nodes=1\nBlockName=b Nodes=2\nBlockName=c Nodes=3\nBlockSizes=1\n",
	} {
		same(t, write(t, "slurm-block", tree(strings.Fields(paths)...)), want)
	}
}

func TestNoListedNodeIsStranded(t *testing.T) {
	same(t, write(t, "slurm", twoRacks(), "n1", "n2", "login1", "login2"),
		"SwitchName=rack-1 Nodes=n[1-2]\nSwitchName=unprobed Nodes=login[1-2]\nSwitchName=spine Switches=rack-1,unprobed\n")
	same(t, write(t, "slurm", tree("top/n1"), "n1", "n2"),
		"SwitchName=top Nodes=n1\nSwitchName=unprobed Nodes=n2\nSwitchName=top-switch Switches=top,unprobed\n")
	if _, err := arrange(twoRacks(), "n1.example"); err == nil || !strings.Contains(err.Error(), "none of the listed nodes") {
		t.Errorf("a list in other names gives %v", err)
	}
}

func TestEveryNodeHasEveryLabel(t *testing.T) {
	top, err := arrange(tree("s/z/p/r/deep", "s/z/near/shallow", "s/direct"))
	same(t, err, nil)
	got := map[string]string{}
	for node, labels := range export.Labels(top) {
		got[node] = fmt.Sprint(len(labels), " ", labels[export.LabelKey(3)], " ", labels[export.LabelKey(2)], " ", labels[export.LabelKey(1)])
	}
	same(t, got, map[string]string{"deep": "3 z p r", "shallow": "3 z near near", "direct": "3 s-nodes s-nodes s-nodes"})
}

func TestOddNamesStayTextOrAreRefused(t *testing.T) {
	for _, name := range []string{`it's`, `"x"`, "<b>", "a#b", "a,b", "n[1]", "$(id)", "a=b", "ü"} {
		for _, format := range []string{"slurm", "slurm-block", "slurm-yaml", "labels", "volcano"} {
			if text := write(t, format, tree("top/"+name+"/n1")); strings.Contains(text, name) && !strings.Contains(text, `"x-`) {
				t.Errorf("%s has the switch %s:\n%s", format, name, text)
			}
			if _, err := tryWrite(format, tree("top/"+name)); err == nil || !strings.Contains(err.Error(), "cannot be exported") {
				t.Errorf("%s takes the node %s: %v", format, name, err)
			}
		}
	}
	top, err := arrange(tree("top/Rack_A/gpu.east.example", "top/rack_a/gpu.west.example"))
	same(t, err, nil)
	if labels := export.Labels(top); len(labels) != 2 || maps.Equal(labels["gpu.east.example"], labels["gpu.west.example"]) {
		t.Errorf("two racks became one: %v", labels)
	}
}

// pairsOf lists every pair, 10 % off at most. Nodes are ten times as far apart for each letter of their places that differs.
func pairsOf(places []string, random *rand.Rand) (c cluster.Cluster) {
	wobble := func(value float64) float64 { return value * (0.9 + 0.2*random.Float64()) }
	for _, i := range random.Perm(len(places)) {
		c.Nodes = append(c.Nodes, cluster.Node{Name: fmt.Sprint("n", i+1)})
		for j := range i {
			latency := 20.0
			for end := 1; end <= len(places[i]); end++ {
				if places[i][:end] != places[j][:end] {
					latency *= 10
				}
			}
			c.Links = append(c.Links, cluster.Pair{Ends: cluster.Ends{From: fmt.Sprint("n", i+1), To: fmt.Sprint("n", j+1)},
				Link: cluster.Link{Latency: cluster.Microseconds(wobble(latency)), Bandwidth: cluster.Mbps(wobble(1000))}})
		}
	}
	return c
}

func TestPairsAreGroupedAtClearStepsWhateverTheNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for places, want := range map[string]string{
		"a b":             "SwitchName=top Nodes=n[1-2]\n",
		"a a a a":         "SwitchName=top Nodes=n[1-4]\n",
		"a a b c d e":     "SwitchName=top Nodes=n[1-6]\n",
		"a a a a b b b b": "SwitchName=tier1-1 Nodes=n[1-4]\nSwitchName=tier1-2 Nodes=n[5-8]\nSwitchName=top Switches=tier1-[1-2]\n",
		"b a a a b b b b": "SwitchName=tier1-1 Nodes=n[2-4]\nSwitchName=tier1-2 Nodes=n[1,5-8]\nSwitchName=top Switches=tier1-[1-2]\n",
		"xa xa xa xb xb ya": "SwitchName=tier1-1 Nodes=n[1-3]\nSwitchName=tier1-2 Nodes=n[4-5]\nSwitchName=tier2-1 Switches=tier1-[1-2]\n" +
			"SwitchName=tier1-3 Nodes=n6\nSwitchName=tier2-2 Switches=tier1-3\nSwitchName=top Switches=tier2-[1-2]\n",
	} {
		for range 20 {
			same(t, write(t, "slurm", pairsOf(strings.Fields(places), random)), want)
		}
	}
}

func TestATreeFromWobblingLatenciesExportsAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	exported := func(racks string) string {
		var names []string
		roundTrips := make([][]float64, len(racks))
		for i := range racks {
			names, roundTrips[i] = append(names, fmt.Sprint("n", i+1)), make([]float64, len(racks))
			for j := range i {
				roundTrips[i][j] = map[bool]float64{true: 0.1, false: 0.5}[racks[i] == racks[j]] * (0.9 + 0.2*random.Float64())
				roundTrips[j][i] = roundTrips[i][j]
			}
		}
		_, model, err := latency.Complete(roundTrips)
		same(t, err, nil)
		return write(t, "slurm", infer.FromLatency(names, model, model.Samples()))
	}
	const layout = "SwitchName=rack-1 Nodes=n[%s]\nSwitchName=rack-2 Nodes=n[%s]\nSwitchName=spine Switches=rack-[1-2]\n"
	for range 20 {
		same(t, exported("aaaabbbb"), fmt.Sprintf(layout, "1-4", "5-8"))
	}
	same(t, exported("aababbbb"), fmt.Sprintf(layout, "1-2,4", "3,5-8"))
}

func TestAnyTreeIsStableAndReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var paths []string
		for node, turns := range rapid.SliceOfN(rapid.StringMatching(`[ab]{0,4}`), 1, 30).Draw(t, "ways down") {
			path := "s"
			for end := range turns {
				path += "/s" + turns[:end+1]
			}
			paths = append(paths, fmt.Sprint(path, "/n", node))
		}
		for _, format := range export.Formats() {
			same(t, write(t, format.Name, tree(rapid.Permutation(paths).Draw(t, "order")...)), write(t, format.Name, tree(paths...)))
		}
		text := write(t, "slurm", tree(paths...))
		read, err := formats.Read(strings.NewReader(text))
		same(t, err, nil)
		same(t, len(read.Nodes), len(paths))
		same(t, write(t, "slurm", read), text)
	})
}
