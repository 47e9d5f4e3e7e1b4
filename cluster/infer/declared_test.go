package infer_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
)

// tree builds a cluster from entries such as "a>left". Names of one letter are nodes at 400 Mbit/s; switches have 100.
func tree(origin cluster.Origin, root string, entries ...string) cluster.Cluster {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: root}}}
	for _, entry := range entries {
		name, above, _ := strings.Cut(entry, ">")
		if len(name) == 1 {
			c.Nodes = append(c.Nodes, cluster.Node{Name: name, CPUs: 1, Origin: origin, Uplink: &cluster.Uplink{To: above, Link: cluster.Link{Bandwidth: 400, Origin: origin}}})
		} else {
			c.Switches = append(c.Switches, cluster.Switch{Name: name, Uplink: &cluster.Uplink{To: above, Link: cluster.Link{Bandwidth: 100, Origin: origin}}})
		}
	}
	return c
}

func twoRacks() cluster.Cluster {
	return tree(cluster.Measured, "spine", "rack-1>spine", "rack-2>spine", "a>rack-1", "b>rack-1", "c>rack-2", "d>rack-2")
}

func labelled(c cluster.Cluster, racks ...string) cluster.Cluster {
	for i, rack := range racks {
		c.Nodes[i].Labels = map[string]string{infer.RackLabel: rack}
	}
	return c
}

func TestReconcile(t *testing.T) {
	flat := func() cluster.Cluster {
		return tree(cluster.Measured, "spine", "a>spine", "b>spine", "c>spine", "d>spine")
	}
	slowHost := tree("", "top", "left>top", "a>left")
	slowHost.Nodes[0].Uplink.Bandwidth = 10_000
	for name, c := range map[string]struct {
		measured, declared cluster.Cluster
		parents            string
		contradictions     []string
	}{
		"nothing declared": {measured: twoRacks(), parents: "a>rack-1 b>rack-1 c>rack-2 d>rack-2 rack-1>spine rack-2>spine"},
		"nothing measured": {declared: tree("", "top", "x>top"), parents: "x>top"},
		"a file names the racks, and adds a node and a rack without probes": {
			measured: twoRacks(), declared: tree("", "top", "left>top", "far>top", "a>left", "x>left", "y>far"),
			parents: "a>left x>left y>far b>left c>rack-2 d>rack-2 far>top left>top rack-2>top"},
		"a file adds a level that no test shows": {
			measured: twoRacks(), declared: tree("", "top", "pod>top", "left>pod", "a>left"),
			parents: "a>left b>left c>rack-2 d>rack-2 left>pod pod>top rack-2>top"},
		"names may be swapped": {
			measured: labelled(twoRacks(), "rack-2", "rack-2", "rack-1", "rack-1"),
			parents:  "a>rack-2 b>rack-2 c>rack-1 d>rack-1 rack-1>spine rack-2>spine"},
		"labels divide a flat network": {
			measured: labelled(flat(), "r1", "r1", "r2", "r2"), parents: "a>r1 b>r1 c>r2 d>r2 r1>spine r2>spine"},
		"a wrong label is overruled": {
			measured: labelled(twoRacks(), "r1", "r1", "r1", "r2"), parents: "a>r1 b>r1 c>r2 d>r2 r1>spine r2>spine",
			contradictions: []string{"c is declared in r1 with a, but measures apart from it"}},
		"a wrong speed is overruled": {
			measured: twoRacks(), declared: slowHost, parents: "a>left b>left c>rack-2 d>rack-2 left>top rack-2>top",
			contradictions: []string{"the uplink of a is declared as 10 Gbit/s but measures 400 Mbit/s"}},
		"a thin uplink that no test met is doubted": {
			measured: flat(), declared: tree("", "top", "left>top", "a>left", "b>left"), parents: "a>left b>left c>top d>top left>top",
			contradictions: []string{"the uplink of left is declared as 100 Mbit/s, but no test was slowed by it"}},
		"a node declared without a link hangs off the root": {
			measured: twoRacks(), declared: cluster.Cluster{Nodes: []cluster.Node{{Name: "x"}}},
			parents: "x>spine a>rack-1 b>rack-1 c>rack-2 d>rack-2 rack-1>spine rack-2>spine"},
	} {
		t.Run(name, func(t *testing.T) {
			got := infer.Reconcile(c.measured, c.declared)
			network, err := cluster.NewNetwork(got.Cluster)
			if err != nil {
				t.Fatal(err)
			}
			var entries []string
			for vertex := range network.Vertices() {
				if vertex != network.Root() {
					entries = append(entries, network.Name(vertex)+">"+network.Name(network.Parent(vertex)))
				}
			}
			if got := strings.Join(entries, " "); got != c.parents {
				t.Errorf("got  %s\nwant %s", got, c.parents)
			}
			if diff := cmp.Diff(c.contradictions, got.Contradictions); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADeclaredSpeedRaisesALowerBoundButNotAMeasurement(t *testing.T) {
	measured, declared := twoRacks(), tree("", "top", "left>top", "right>top", "a>left", "c>right")
	measured.Switches[1].Uplink.Origin = cluster.LowerBound
	declared.Switches[1].Uplink.Bandwidth, declared.Switches[2].Uplink.Bandwidth = 5000, 110
	got := infer.Reconcile(measured, declared).Cluster.Switches
	if left, right := got[0].Uplink, got[1].Uplink; left.Bandwidth != 5000 || left.Origin != cluster.Declared || right.Bandwidth != 100 {
		t.Errorf("left is %+v and right %+v", left, right)
	}
}

// drawEntries draws a tree from few names, so that a measured and a declared one often clash.
func drawEntries(t *rapid.T, label string) (root string, entries []string) {
	switches := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"spine", "top", "rack-1", "rack-2", "left", "pod"}), 1, 5, rapid.ID).Draw(t, label)
	for i, name := range switches[1:] {
		entries = append(entries, name+">"+rapid.SampledFrom(switches[:i+1]).Draw(t, "above"))
	}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}), 1, 6, rapid.ID).Draw(t, "nodes") {
		entries = append(entries, name+">"+rapid.SampledFrom(switches).Draw(t, "above"))
	}
	return switches[0], entries
}

func TestAnyDeclarationGivesAValidNetworkOfAllTheNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		measuredRoot, measuredEntries := drawEntries(t, "measured")
		declaredRoot, declaredEntries := drawEntries(t, "declared")
		measured, declared := tree(cluster.Measured, measuredRoot, measuredEntries...), tree("", declaredRoot, declaredEntries...)
		labelled(measured, rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "top", "left", "rack-1"}), 0, len(measured.Nodes)).Draw(t, "labels")...)
		want := map[string]bool{}
		for _, node := range append(declared.Nodes, measured.Nodes...) {
			want[node.Name] = true
		}
		network, err := cluster.NewNetwork(infer.Reconcile(measured, declared).Cluster)
		if err != nil || len(network.Nodes()) != len(want) {
			t.Fatalf("%v; want %d nodes", err, len(want))
		}
		if diff := cmp.Diff(tree("", declaredRoot, declaredEntries...), declared); diff != "" {
			t.Fatalf("the declarations were changed: %s", diff)
		}
	})
}
