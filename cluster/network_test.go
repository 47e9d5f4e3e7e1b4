package cluster

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func up(to string, latency Microseconds, bandwidth Mbps) *Uplink {
	return &Uplink{To: to, Link: Link{Latency: latency, Bandwidth: bandwidth}}
}

func pair(from, to string, latency Microseconds, bandwidth Mbps) Pair {
	return Pair{Ends{from, to}, Link{Latency: latency, Bandwidth: bandwidth}}
}

func smallTree() Cluster {
	return Cluster{
		Switches: []Switch{{Name: "leaf", Uplink: up("root", 10, 100)}, {Name: "root"}},
		Nodes:    []Node{{Name: "a", Uplink: up("leaf", 1, 400)}, {Name: "b", Uplink: up("leaf", 2, 300)}, {Name: "c", Uplink: up("root", 4, 900)}},
	}
}

func expectPaths(t *testing.T, c Cluster, want ...Pair) {
	t.Helper()
	network, err := NewNetwork(c)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range want {
		ends, _ := network.resolve(w.Ends)
		if got := network.Path(ends[0], ends[1]); got.Latency != w.Latency || got.Bandwidth != w.Bandwidth {
			t.Errorf("%v is %v at %v, want %v at %v", w.Ends, got.Latency, got.Bandwidth, w.Latency, w.Bandwidth)
		}
	}
}

func TestAPathSumsLatenciesAndTakesTheLeastBandwidth(t *testing.T) {
	expectPaths(t, smallTree(), pair("a", "b", 3, 300), pair("a", "c", 15, 100), pair("c", "b", 16, 100))
}

func TestAPairHoldsBothWaysAndAnUnknownOneIsNeverFast(t *testing.T) {
	at := func(x float64) *Position { return &Position{Coordinates: []float64{x}, Height: 1} }
	expectPaths(t, Cluster{
		Nodes: []Node{{Name: "a", Position: at(0)}, {Name: "b", Position: at(5)}, {Name: "c", Position: at(500)}, {Name: "d", Position: at(1)}, {Name: "e"}},
		Links: []Pair{pair("a", "b", 7, 1000), pair("b", "a", 8, 900), pair("a", "c", 500, 50)},
	}, pair("a", "b", 7, 1000), pair("b", "a", 8, 900), pair("c", "a", 500, 50), pair("a", "d", 3, 1000), pair("b", "c", 497, 50), pair("a", "e", 500, 50))
}

func TestNodesAloneShareOneAssumedSwitch(t *testing.T) {
	network, err := NewNetwork(Cluster{Nodes: []Node{{Name: "root"}, {Name: "b"}}})
	if err != nil || !network.IsTree() || network.Path(0, 1).Origin != Assumed {
		t.Errorf("%v", err)
	}
}

func TestAFaultyClusterIsRefusedByField(t *testing.T) {
	for want, spoil := range map[string]func(*Cluster){
		"nodes[1].name: another":                 func(c *Cluster) { c.Nodes[1].Name = "a" },
		"switches[0].name: another":              func(c *Cluster) { c.Nodes[1].Name = "leaf" },
		"nodes[0].name: \"a b\" holds a space":   func(c *Cluster) { c.Nodes[0].Name = "a b" },
		"nodes[0].name: \"-oProxy\" starts":      func(c *Cluster) { c.Nodes[0].Name = "-oProxy" },
		"nodes[2].cpus: must be from 0":          func(c *Cluster) { c.Nodes[2].CPUs = -1 },
		"nodes[2].uplink: missing":               func(c *Cluster) { c.Nodes[2].Uplink = nil },
		"nodes[2].uplink.to: there is no switch": func(c *Cluster) { c.Nodes[2].Uplink.To = "a" },
		"nodes[0].uplink.latency_us: must be":    func(c *Cluster) { c.Nodes[0].Uplink.Latency = Microseconds(math.NaN()) },
		"switches[0].uplink.bandwidth_mbps":      func(c *Cluster) { c.Switches[0].Uplink.Bandwidth = 0 },
		"switches[0].uplink.origin":              func(c *Cluster) { c.Switches[0].Uplink.Origin = "guessed" },
		"form a loop":                            func(c *Cluster) { c.Switches[1].Uplink = up("leaf", 1, 1) },
		"is already the root":                    func(c *Cluster) { c.Switches[0].Uplink = nil },
		"this one has both":                      func(c *Cluster) { c.Links = []Pair{pair("a", "b", 1, 1)} },
		"unreachable[0]: there is no node":       func(c *Cluster) { c.Unreachable = []Ends{{"a", "leaf"}} },
		"links[1]: this pair is listed twice": func(c *Cluster) {
			*c = Cluster{Nodes: []Node{{Name: "a"}, {Name: "b"}}, Links: []Pair{pair("a", "b", 1, 1), pair("a", "b", 2, 2)}}
		},
	} {
		c := smallTree()
		spoil(&c)
		if _, err := NewNetwork(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]Bytes{"2GiB": 2 * GiB, "1.5 gib": 1536 * MiB, "2GB": 2e9, "4096": 4 * KiB, "1.6E+10": 16e9, "-1e6": -1, "1e300": -1, "NaN": -1, "1,5GiB": -1, "-1": -1, "": -1, "9EiB": -1} {
		if got, err := ParseBytes(text); (err != nil) != (want < 0) || (err == nil && got != want) {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		size := Bytes(rapid.Int64Range(0, 1<<30).Draw(t, "size")) << rapid.IntRange(0, 22).Draw(t, "shift")
		if back, err := ParseBytes(size.String()); err != nil || back != size {
			t.Fatalf("%d is written %v, and read as %d, %v", int64(size), size, int64(back), err)
		}
	})
}

func TestNamesSortAsPeopleCount(t *testing.T) {
	want := []string{"gpu", "n1", "n01", "n2", "n2-ib", "n10", "r2n10", "r10n2"}
	got := slices.SortedFunc(slices.Values(slices.Sorted(slices.Values(want))), CompareNames)
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[-a012]{0,4}`), 3, 3).Draw(t, "names")
		slices.SortFunc(names, CompareNames)
		if order := CompareNames(names[0], names[2]); order > 0 || (order == 0) != (names[0] == names[2]) {
			t.Fatal("no total order:", names)
		}
	})
}
