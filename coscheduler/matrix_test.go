package coscheduler_test

import (
	"maps"
	"reflect"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
)

func TestAShortJobStartsAtOnceOnAFullCluster(t *testing.T) {
	for _, long := range []time.Duration{0, 48 * time.Hour} {
		for _, short := range []time.Duration{0, time.Minute} {
			s := newSite(t, coscheduler.Default, 2, Resources{CPUs: 4, Memory: 16 * gibibyte})
			s.submit(Job{ID: 1, Ranks: 4, Limit: long}, Job{ID: 2, Ranks: 4, Limit: long})
			s.starts(1, 2)
			s.wantTurns()
			s.submit(Job{ID: 3, Ranks: 2, Limit: short})
			s.starts(3)
			s.wantTurns([]JobID{1, 2}, []JobID{2, 3})
		}
	}
}

func TestTheLastSlotIsKeptForShortJobs(t *testing.T) {
	s := newSite(t, coscheduler.Default, 1, Resources{CPUs: 1})
	for id := range JobID(5) {
		s.submit(Job{ID: id + 1, Limit: 2 * coscheduler.ShortLimit})
	}
	s.starts(1, 2, 3)
	s.submit(Job{ID: 6, Limit: coscheduler.ShortLimit}, Job{ID: 7, Limit: time.Minute}, Job{ID: 8})
	for _, id := range []JobID{7, 6, 8} {
		s.starts(id)
		s.finish(id)
	}
}

func TestAJobSharesWithThoseThatEndSoonest(t *testing.T) {
	for _, nodes := range []int{1, 4} {
		s := newSite(t, coscheduler.Default, nodes, Resources{CPUs: 4 / nodes})
		s.submit(Job{ID: 1, Limit: 3 * time.Hour}, Job{ID: 2, Limit: time.Hour}, Job{ID: 3, Limit: 2 * time.Hour}, Job{ID: 4, Ranks: 2, Limit: time.Hour})
		s.starts(1, 2, 3, 4)
		s.wantTurns([]JobID{1, 2, 3}, []JobID{1, 3, 4})
	}
}

func TestGuestsUseIdleCPUsAndSlotsMerge(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 1, Resources{CPUs: 4})
	s.submit(Job{ID: 1, Ranks: 2}, Job{ID: 2, Ranks: 2}, Job{ID: 3, Ranks: 2})
	s.starts(1, 2, 3)
	want := []coscheduler.Slot{{Share: 0.5, Jobs: []JobID{1, 2}}, {Share: 0.5, Jobs: []JobID{3}, Guests: []JobID{2}}}
	if got := s.Slots(); !reflect.DeepEqual(got, want) {
		t.Errorf("the slots are %v, want %v", got, want)
	}
	s.finish(1)
	s.starts()
	s.wantTurns()
	if got, want := s.Slots(), []coscheduler.Slot{{Share: 1, Jobs: []JobID{2, 3}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the slots are %v, want %v", got, want)
	}
}

func TestMemoryIsAdmittedOverAllSlots(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 1, Resources{CPUs: 4, Memory: 16 * gibibyte})
	s.submit(Job{ID: 1, Exclusive: true}, Job{ID: 2, Ranks: 3}, Job{ID: 3, PerRank: Resources{Memory: 7 * gibibyte}}, Job{ID: 4, Ranks: 3})
	s.starts(1, 2, 3)
	if alone, shared := s.started[1].Shares[0].Memory, s.started[2].Shares[0].Memory; alone != 4*gibibyte || shared != 3*gibibyte {
		t.Errorf("the default memories are %v and %v, want 4 and 3 GiB", alone, shared)
	}
	s.finish(3)
	s.starts(4)
}

func TestALimitCountsOnlyTheJobsOwnTurns(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 1, Resources{CPUs: 1})
	s.submit(Job{ID: 1, Limit: time.Hour}, Job{ID: 2, Limit: time.Hour}, Job{ID: 3, Exclusive: true})
	s.starts(1, 2)
	s.now = time.Hour
	s.finish(2)
	s.starts()
	if got := s.Waits().PromisedAt; got != 90*time.Minute {
		t.Errorf("the head is promised %v, want 90m", got)
	}
}

func TestAShareOnALostNodeIsHeldButNotWaitedFor(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 2, Resources{CPUs: 2})
	s.submit(Job{ID: 1, Ranks: 4, Limit: time.Minute}, Job{ID: 2, Ranks: 4})
	s.starts(1, 2)
	s.nodes[1].Unavailable = true
	s.SetNodes(s.nodes)
	s.Vacate(s.now, 1, "n0")
	s.wantTurns()
	s.finish(2)
	s.nodes[1].Unavailable = false
	s.SetNodes(s.nodes)
	s.submit(Job{ID: 3, Ranks: 4}, Job{ID: 4, Ranks: 2})
	s.starts(4)
	s.wantReason(3, coscheduler.NoRoom)
	if got := s.Usage()[1].Taken.CPUs; got != 2 {
		t.Errorf("%d CPUs of the lost node are held, want 2", got)
	}
	s.finish(1)
	s.starts(3)
}

func TestACPUThatALostJobSharesIsCountedOnce(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 1, Resources{CPUs: 3})
	for i, cpus := range [][]int{{0}, {0, 1}, {1, 2}} {
		s.Resume(0, Job{ID: JobID(i + 1)}, coscheduler.Allocation{Shares: []coscheduler.Share{{Node: "n0", CPUs: cpus}}}, 0)
	}
	s.SetNodes(nil)
	s.Vacate(0, 1, "")
	s.SetNodes(s.nodes)
	s.submit(Job{ID: 4})
	s.starts(4)
	s.wantTurns([]JobID{3}, []JobID{2, 4})
}

func TestRetimedTellsWhatChangedInTheTurns(t *testing.T) {
	s := newSite(t, coscheduler.Gang, 1, Resources{CPUs: 2})
	wantRetimed := func(want map[JobID]coscheduler.Rota) {
		t.Helper()
		if s.schedule(); !maps.Equal(maps.Collect(s.Retimed()), want) {
			t.Fatalf("with turns %v, the news is not %v", s.Turns(), want)
		}
	}
	s.submit(Job{ID: 1}, Job{ID: 2}, Job{ID: 3})
	wantRetimed(map[JobID]coscheduler.Rota{1: {Turns: 0b01, Rotation: 2}, 2: {Turns: 0b11, Rotation: 2}, 3: {Turns: 0b10, Rotation: 2}})
	wantRetimed(nil)
	s.submit(Job{ID: 4})
	wantRetimed(map[JobID]coscheduler.Rota{2: {Turns: 0b01, Rotation: 2}, 4: {Turns: 0b10, Rotation: 2}})
	s.finish(1, 2)
	wantRetimed(map[JobID]coscheduler.Rota{3: {Turns: 1, Rotation: 1}, 4: {Turns: 1, Rotation: 1}})
}

func TestResumedJobsTakeTurnsWhateverTheirStoredSlots(t *testing.T) {
	s := newSite(t, coscheduler.EASY, 0, Resources{})
	held := coscheduler.Allocation{Slot: 3, Shares: []coscheduler.Share{{Node: "n0", CPUs: []int{0}}}, ShareOf: []int{0}}
	s.Resume(0, Job{ID: 1, Limit: time.Hour}, held, 50*time.Minute)
	s.Resume(0, Job{ID: 2, Limit: time.Hour}, held, 0)
	s.Resume(0, Job{ID: 9}, coscheduler.Allocation{}, 0)
	s.wantTurns([]JobID{1}, []JobID{2})
	s.nodes = []coscheduler.Node{{Name: "n0", Capacity: Resources{CPUs: 2}}}
	s.SetNodes(s.nodes)
	s.submit(Job{ID: 3, Ranks: 2, Exclusive: true})
	s.finish(2)
	s.starts()
	if got := s.Waits().PromisedAt; got != 10*time.Minute {
		t.Errorf("the head is promised %v, want 10m", got)
	}
}
