//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
)

func TestDealFillsEachRack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(1, 12), 1, 8).Draw(t, "sizes")
		got := make([]int, len(sizes))
		for _, rack := range deal(sizes, rapid.IntRange(0, 1000).Draw(t, "seed")) {
			got[rack[len("rack")]-'0']++
		}
		if !slices.Equal(got, sizes) {
			t.Fatalf("got racks of %v", got)
		}
	})
}

// Published figures name a seed, so its layout must never change.
func TestSeedKeepsItsLayout(t *testing.T) {
	const want = "3201212030330112"
	if got := strings.ReplaceAll(strings.Join(deal(Even(4, 4), 1), ""), "rack", ""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCheckRacksAcceptsOnlyTheTruth(t *testing.T) {
	l := &Lab{Hosts: []string{"n0", "n1", "n2", "n3"}, rackOf: map[string]string{"n0": "rack0", "n1": "rack1", "n2": "rack1", "n3": "rack0"}}
	for switches, exact := range map[string]bool{"abba": true, "baab": true, "aaaa": false, "abab": false, "abbc": false, "abb": false} {
		var found cluster.Cluster
		for i, above := range switches {
			found.Nodes = append(found.Nodes, cluster.Node{Name: l.Hosts[i], Uplink: &cluster.Uplink{To: string(above)}})
		}
		if err := l.CheckRacks(found); (err == nil) != exact {
			t.Errorf("%s: got %v", switches, err)
		}
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	if err := Missing("nft"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	l, err := Up(nil, Config{Racks: []int{2, 1}, Host: 100, Uplink: 25, Control: 10, Flow: 50})
	must(err)
	defer l.Close()
	must(l.Limit("n0", 0.5, 64*cluster.MiB))
	cgroups, err := os.ReadFile(l.Path("n0.cgroups"))
	must(err)
	sleeper, err := l.Start("n0", "sh", "-c", "trap '' TERM; touch started; exec sleep infinity")
	must(err)
	must(Await(runPatience, func() error {
		_, err := os.Stat(l.Path("started"))
		return err
	}))
	must(l.Close())
	<-sleeper.ended
	for _, pattern := range append(strings.Fields(string(cgroups)), l.Dir, "/run/netns/"+l.namespace("*")) {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("%v are left", left)
		}
	}
}
