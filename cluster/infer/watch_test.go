package infer_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
)

func kinds(changes []infer.Change) (list []string) {
	for _, change := range changes {
		list = append(list, string(change.Kind)+" "+change.Subject)
	}
	return list
}

func expectChanges(t *testing.T, changes []infer.Change, want ...string) {
	t.Helper()
	if got := kinds(changes); !slices.Equal(got, want) {
		t.Fatalf("changes: %v, want %v", changes, want)
	}
}

func TestNoiseChangesNothingAndWatchingIsCheap(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, []int{4, 5, 8}, 100)
		m := f.discover(t, infer.NewMap())
		before, began := parents(f.network(t, m)), f.now
		clear(f.megabits)
		m, changes := f.watch(t, m, 20)
		expectChanges(t, changes)
		network := f.network(t, m)
		if f.expectRates(t, network); !maps.Equal(before, parents(network)) {
			t.Error(cmp.Diff(before, parents(network)))
		}
		for link, megabits := range f.megabits {
			if share := megabits / f.now.Sub(began).Seconds() / float64(f.rate[lowerEnd(link)]); share > 0.005 {
				t.Errorf("tests took %.2f %% of %s", 100*share, link)
			}
		}
	})
}

func TestAChangeIsPinnedToItsLink(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, racks(4, 4), 100)
		m := f.discover(t, infer.NewMap())
		rack := parents(f.network(t, m))[f.in("R1")[0]]
		for _, step := range []struct {
			link string
			rate cluster.Mbps
			want string
		}{
			{"n3", 100, "link_degraded n3"},
			{"R1", 25, "link_degraded " + rack},
			{"n3", 400, "link_recovered n3"},
			{"R1", 100, "link_recovered " + rack},
		} {
			f.rate[step.link] = step.rate
			var changes []infer.Change
			// A stall can hide a rise for one pass.
			m, changes = f.watch(t, m, 2)
			expectChanges(t, changes, step.want)
			f.expectRates(t, f.expectShape(t, m))
		}
	})
}

func TestTwoRacksShareTheBlameForTheirOnePath(t *testing.T) {
	f := plant(1, racks(2, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.rate["R0"] = 25
	_, changes := f.watch(t, m, 1)
	if got := slices.Sorted(slices.Values(kinds(changes))); !slices.Equal(got, []string{"link_degraded rack-1", "link_degraded rack-2"}) {
		t.Errorf("changes: %v", got)
	}
}

func TestAMovedNodeAloneChangesItsRack(t *testing.T) {
	forSeeds(t, func(t *testing.T, seed uint64) {
		f := plant(seed, racks(2, 5), 100)
		m := f.discover(t, infer.NewMap())
		want, mover := parents(f.network(t, m)), f.in("R0")[0]
		want[mover], f.parent[mover] = want[f.in("R1")[0]], "R1"
		m, changes := f.watch(t, m, 1)
		expectChanges(t, changes, "node_moved "+mover)
		network := f.network(t, m)
		if f.expectRates(t, network); !maps.Equal(want, parents(network)) {
			t.Error(cmp.Diff(want, parents(network)))
		}
	})
}

func TestAJobsTrafficIsLeftAloneAndIsNoSlowLink(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.traffic["R0"] = 80
	for _, host := range f.in("R0") {
		f.traffic[host] = 300
	}
	clear(f.megabits)
	_, changes := f.watch(t, m, 5)
	expectChanges(t, changes)
	for link := range f.megabits {
		if f.traffic[lowerEnd(link)] > 0 {
			t.Errorf("the busy link %s was tested", link)
		}
	}
}

func TestADiscoveryUnderLoadIsRepeatedWhenTheClusterIsQuiet(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	for _, host := range f.hosts[:12] {
		f.traffic[host] = 350
	}
	m := f.discover(t, infer.NewMap())
	if link := f.network(t, m).Uplink(0); link.Origin != cluster.LowerBound || link.Bandwidth < 350 {
		t.Errorf("a busy host's link is %+v, want a lower bound that counts its traffic", link)
	}
	clear(f.traffic)
	m, changes := f.watch(t, m, 1)
	expectChanges(t, changes)
	f.expectRates(t, f.expectShape(t, m))
}

func TestARepeatThatTheBudgetCutsShortLosesNothingAndWaits(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	for _, host := range f.hosts[:12] {
		f.traffic[host] = 350
	}
	m := f.discover(t, infer.NewMap())
	before := f.network(t, m).Uplink(0)
	clear(f.traffic)
	f.broke = true
	m, _ = f.watch(t, m, 2)
	if link := f.network(t, m).Uplink(0); link.Origin != before.Origin || link.Bandwidth != before.Bandwidth {
		t.Errorf("the link was %+v, and is %+v", before, link)
	}
	f.broke = false
	options := f.options()
	options.Progress = func(step string) {
		if step != "checking links" && step != "placing new nodes" {
			t.Errorf("before the budget is back, the pass is %s", step)
		}
	}
	m, _, _, _ = m.Watch(t.Context(), options)
	f.now = f.now.Add(13 * time.Hour)
	m, _ = f.watch(t, m, 1)
	f.expectRates(t, f.expectShape(t, m))
}

func TestARediscoveryReportsWhatHasSlowed(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.rate["n3"] = 100
	options := f.options()
	options.Afresh = true
	_, changes, _ := m.Discover(t.Context(), options)
	expectChanges(t, changes, "link_degraded n3")
}

func TestAFigureDatedInTheFutureShutsOutNoLaterOne(t *testing.T) {
	f := plant(1, racks(4, 4), 100)
	m := f.discover(t, infer.NewMap())
	f.now = f.now.Add(24 * time.Hour)
	m, changes := f.watch(t, m, 1)
	expectChanges(t, changes)
	f.now, f.rate["n3"] = f.now.Add(-24*time.Hour), 100
	m, changes = f.watch(t, m, 1)
	expectChanges(t, changes, "link_degraded n3")
	if link := f.network(t, m).Uplink(3); link.Stale || link.MeasuredAt.After(f.now) {
		t.Errorf("at %v the link is %+v", f.now, link)
	}
}
