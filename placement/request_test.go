package placement_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

func refuse(t *testing.T, pool placement.Pool, request placement.Request) *placement.Refusal {
	t.Helper()
	answer, err := placement.Place(context.Background(), pool, request)
	refusal := new(placement.Refusal)
	if !errors.As(err, &refusal) {
		t.Fatalf("got %+v and %v, want a refusal", answer, err)
	}
	return refusal
}

// assorted is two racks of two nodes with 4 CPUs, which differ in all else.
func assorted() cluster.Cluster {
	c := racks(2, 2, 4)
	c.Nodes[0].Memory, c.Nodes[0].GPUs, c.Nodes[0].Labels = 8*cluster.GiB, 2, map[string]string{"disk": "ssd"}
	c.Nodes[1].Memory, c.Nodes[1].Labels = 2*cluster.GiB, map[string]string{"disk": "hdd"}
	c.Nodes[0].Arch, c.Nodes[1].Arch, c.Nodes[2].Arch = "amd64", "amd64", "arm64"
	return c
}

func TestRefusals(t *testing.T) {
	type short = []placement.Shortfall
	for name, test := range map[string]struct {
		request placement.Request
		states  []placement.NodeState
		want    placement.Refusal
	}{
		"one architecture": {want: placement.Refusal{Ranks: 13, Room: 12, Never: true, Shortfalls: short{{"cpus", 3}, {"arch", 1}}}},
		"busy or away": {
			states: []placement.NodeState{{Unavailable: "down"}, {Taken: placement.Resources{CPUs: 3}}, {Unavailable: "draining"}, {}},
			want:   placement.Refusal{Ranks: 6, Room: 5, Shortfalls: short{{"cpus", 2}, {"down", 1}, {"draining", 1}}},
		},
		"memory, which two nodes do not state": {
			request: placement.Request{PerRank: placement.Resources{Memory: 3 * cluster.GiB}},
			want:    placement.Refusal{Ranks: 3, Room: 2, Never: true, Shortfalls: short{{"memory", 4}}},
		},
		"gpus and a selector": {
			request: placement.Request{PerRank: placement.Resources{GPUs: 1}, Selectors: []string{"disk"}},
			want:    placement.Refusal{Ranks: 3, Room: 2, Never: true, Shortfalls: short{{"gpus", 2}, {"selector", 2}}},
		},
		"one switch": {
			request: placement.Request{OneSwitch: placement.Require, Exclude: []string{"n2"}},
			want:    placement.Refusal{Ranks: 9, Room: 8, Never: true, Shortfalls: short{{"cpus", 2}, {"exclude", 1}, {"one_switch", 1}}},
		},
		"ranks per node": {
			request: placement.Request{RanksPerNode: 2, Include: []string{"n0", "n1"}},
			want:    placement.Refusal{Ranks: 5, Room: 4, Never: true, Shortfalls: short{{"include", 2}, {"ranks_per_node", 2}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pool := placement.Pool{Fabric: newFabric(t, assorted()), Nodes: test.states}
			test.request.Traffic = pattern(t, "ring", test.want.Ranks)
			refusal := refuse(t, pool, test.request)
			if diff := cmp.Diff(test.want, *refusal); diff != "" {
				t.Error(diff)
			}
			if strings.Contains(refusal.Error(), "wait") == refusal.Never {
				t.Errorf("the advice is wrong: %v", refusal)
			}
		})
	}
}

func TestMalformedRequestsNameTheirField(t *testing.T) {
	ring := pattern(t, "ring", 2)
	for field, request := range map[string]placement.Request{
		"traffic":         {},
		"ranks":           {Traffic: &traffic.Matrix{}},
		"traffic[0].dst":  {Traffic: &traffic.Matrix{Ranks: 2, Flows: []traffic.Flow{{Dst: 2}}}},
		"cpus_per_rank":   {Traffic: ring, PerRank: placement.Resources{CPUs: -1}},
		"memory_per_rank": {Traffic: ring, PerRank: placement.Resources{Memory: -1}},
		"gpus_per_rank":   {Traffic: ring, PerRank: placement.Resources{GPUs: -1}},
		"ranks_per_node":  {Traffic: ring, RanksPerNode: -1},
		"objective":       {Traffic: ring, Objective: "fast"},
		"one_switch":      {Traffic: ring, OneSwitch: "yes"},
		"budget":          {Traffic: ring, Budget: &placement.Budget{Limit: -1}},
		"selector":        {Traffic: ring, Selectors: []string{"!disk=ssd"}},
		"include":         {Traffic: ring, Include: []string{"rack0"}},
		"exclude":         {Traffic: ring, Exclude: []string{"n9"}},
	} {
		_, err := placement.Place(context.Background(), idle(t, assorted()), request)
		if malformed := new(placement.RequestError); !errors.As(err, &malformed) || malformed.Field != field {
			t.Errorf("got %v, want an error in %s", err, field)
		}
	}
}

// selected lists the nodes of assorted that pass a selector.
func selected(t *testing.T, selector string) (nodes []int, err error) {
	pool := idle(t, assorted())
	for number, node := range pool.Fabric.Network().Nodes() {
		_, err := placement.Place(t.Context(), pool, placement.Request{Traffic: &traffic.Matrix{Ranks: 1}, Selectors: []string{selector}, Include: []string{node.Name}})
		if err == nil {
			nodes = append(nodes, number)
		} else if refusal := new(placement.Refusal); !errors.As(err, &refusal) {
			return nil, err
		}
	}
	return nodes, nil
}

func TestSelectors(t *testing.T) {
	for selector, want := range map[string][]int{"disk=ssd": {0}, "disk!=ssd": {1, 2, 3}, "disk": {0, 1}, "!disk": {2, 3}, "disk=": nil} {
		if got, err := selected(t, selector); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s selects %v, %v; want %v", selector, got, err, want)
		}
	}
}

// FuzzSelector checks that a test and its negation split the nodes between them.
func FuzzSelector(f *testing.F) {
	f.Add("disk", "ssd")
	f.Add("a!", "=")
	f.Fuzz(func(t *testing.T, key, value string) {
		passing, err := selected(t, key+"="+value)
		failing, negatedErr := selected(t, key+"!="+value)
		if err == nil && negatedErr == nil && !strings.Contains(key, "=") && len(passing)+len(failing) != len(assorted().Nodes) {
			t.Errorf("%v pass and %v fail", passing, failing)
		}
	})
}

func TestPreferences(t *testing.T) {
	// In each case the first of three racks is a little worse, so the job, which needs two, avoids it.
	for name, spoil := range map[string]func(*cluster.Cluster, *placement.Pool){
		"foreign load on cores": func(_ *cluster.Cluster, pool *placement.Pool) { pool.Nodes[0].ForeignCPUs = 1.8 },
		"foreign traffic":       func(c *cluster.Cluster, _ *placement.Pool) { c.Switches[1].Uplink.Load = 60 },
		"a slower node": func(c *cluster.Cluster, _ *placement.Pool) {
			c.Nodes[0].CPUMHz, c.Nodes[1].CPUMHz, c.Nodes[2].CPUMHz = 2000, 3000, 2900
		},
		"another placement": func(_ *cluster.Cluster, pool *placement.Pool) {
			pool.Held = []placement.LinkLoad{{Link: "rack0", Up: 0.3}, {Link: "gone", Up: 1}, {Link: "rack0", Down: 0.3}}
		},
	} {
		for _, budget := range budgets {
			c, pool := racks(3, 4, 2), placement.Pool{Nodes: make([]placement.NodeState, 12)}
			spoil(&c, &pool)
			pool.Fabric = newFabric(t, c)
			if used := nodesUsed(place(t, pool, placement.Request{Traffic: pattern(t, "ring", 16), Budget: budget})); slices.Contains(used, 0) {
				t.Errorf("%s: the job uses %v", name, used)
			}
			place(t, pool, placement.Request{Traffic: pattern(t, "ring", 24), Budget: budget})
		}
	}
}

func TestBusyCoresAreAvoidedDespiteASlightlyFasterLink(t *testing.T) {
	c := sized(2, 2, 2)
	c.Nodes[2].Uplink.Bandwidth = 392
	pool := idle(t, c)
	pool.Nodes[0].ForeignCPUs = 2
	if used := nodesUsed(place(t, pool, placement.Request{Traffic: pattern(t, "ring", 4)})); !slices.Equal(used, []int{1, 2}) {
		t.Errorf("the job uses %v", used)
	}
}

func TestOneSwitchPreferenceYieldsToAnUnreachablePair(t *testing.T) {
	c := racks(2, 3, 1)
	c.Nodes, c.Unreachable = c.Nodes[:5], []cluster.Ends{{From: "n0", To: "n2"}}
	place(t, idle(t, c), placement.Request{Traffic: pattern(t, "alltoall", 3), OneSwitch: placement.Prefer})
}

func TestOneSwitchIsPreferredWheneverItFits(t *testing.T) {
	c := racks(2, 6, 2)
	c.Switches[1].Uplink.Bandwidth, c.Switches[2].Uplink.Bandwidth = 40_000, 40_000
	pool := idle(t, c)
	for ranks, want := range map[int]bool{12: true, 13: false} {
		matrix := pattern(t, "alltoall", ranks)
		used := nodesUsed(place(t, pool, placement.Request{Traffic: matrix, OneSwitch: placement.Prefer}))
		if together := !slices.ContainsFunc(used, func(node int) bool { return node%2 != used[0]%2 }); together != want {
			t.Errorf("%d ranks use %v", ranks, used)
		}
	}
}
