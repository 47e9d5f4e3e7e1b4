package coscheduler_test

import (
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler"
)

func TestSettingsAreChecked(t *testing.T) {
	if queue, err := coscheduler.ParseQueue(" EASY"); queue != coscheduler.EASY || err != nil {
		t.Errorf("ParseQueue gave %q, %v", queue, err)
	}
	if err := coscheduler.DefaultConfig().Check(); err != nil {
		t.Error(err)
	}
	for _, bad := range []coscheduler.Config{
		{Queue: "sjf", Slots: 4, Slice: time.Second}, {Queue: "gang", Slice: time.Second},
		{Queue: "gang", Slots: 17, Slice: time.Second}, {Queue: "gang", Slots: 4, Slice: time.Microsecond},
	} {
		if bad.Check() == nil {
			t.Errorf("%+v passed", bad)
		}
	}
}

func TestTwoGangsAreNeverHalfPlaced(t *testing.T) {
	for _, queue := range everyQueue {
		s := newSite(t, queue, 6, Resources{CPUs: 1})
		s.submit(Job{ID: 1, Ranks: 4, Exclusive: true}, Job{ID: 2, Ranks: 4, Exclusive: true})
		s.starts(1)
		taken := 0
		for _, node := range s.Usage() {
			taken += node.Taken.CPUs
		}
		if taken != 4 {
			t.Errorf("%s: %d CPUs are taken, want 4", queue, taken)
		}
		s.finish(1)
		s.starts(2)
	}
}

func TestABigJobIsNotStarvedByAStreamOfSmallOnes(t *testing.T) {
	const big, step = 5, 20 * time.Second
	for _, queue := range everyQueue {
		for _, limited := range []time.Duration{0, 1} {
			s := newSite(t, queue, 4, Resources{CPUs: 1})
			ends := map[JobID]time.Duration{1: step, 2: 3 * step, 3: 6 * step, 4: 10 * step}
			for id := JobID(1); id < big; id++ {
				s.submit(Job{ID: id, Ranks: 1, Limit: ends[id] * limited, Exclusive: true})
			}
			s.submit(Job{ID: big, Ranks: 4})
			s.starts(1, 2, 3, 4)
			for id := JobID(big + 1); s.now < ends[4]; id++ {
				s.now += step
				for running := range s.started {
					if ends[running] <= s.now {
						s.finish(running)
					}
				}
				s.submit(Job{ID: id, Ranks: 1, Limit: 3 * step, Exclusive: true})
				for _, started := range s.schedule() {
					ends[started] = s.now + 3*step
				}
			}
			if _, started := s.started[big]; !started {
				t.Errorf("%s, limits %v: the big job did not start when the work ahead of it ended", queue, limited == 1)
			}
			if passed := len(ends) > big; passed != (limited == 1 && queue != coscheduler.FCFS) {
				t.Errorf("%s, limits %v: small jobs passed it: %v", queue, limited == 1, passed)
			}
		}
	}
}

func TestBackfillLeavesTheHeadItsPromise(t *testing.T) {
	s := newSite(t, coscheduler.EASY, 8, Resources{CPUs: 1})
	s.submit(Job{ID: 1, Ranks: 4, Limit: time.Hour}, Job{ID: 2, Ranks: 7},
		Job{ID: 3, Ranks: 2}, Job{ID: 4, Ranks: 1}, Job{ID: 5, Ranks: 1},
		Job{ID: 6, Ranks: 1, Limit: time.Hour + 1}, Job{ID: 7, Ranks: 1, Limit: time.Hour})
	s.starts(1, 4, 7)
	if w := s.Waits(); w.Head != 2 || !w.Known || w.PromisedAt != time.Hour {
		t.Errorf("the waits are %+v, want job 2 promised in an hour", w)
	}
	s.wantReason(2, coscheduler.IsHead)
	s.wantReason(3, coscheduler.BehindHead)
	promised := 0
	for _, node := range s.Usage() {
		promised += node.Promised.CPUs
	}
	if promised != 2 {
		t.Errorf("%d free CPUs are promised, want both", promised)
	}
}

func TestOnlyNodesThatTheHeadCanUseArePromised(t *testing.T) {
	s := newSite(t, coscheduler.EASY, 6, Resources{CPUs: 2})
	s.submit(Job{ID: 1, Ranks: 2, Constraints: "1"}, Job{ID: 2, Ranks: 3, Constraints: "14"}, Job{ID: 3, Ranks: 9}, Job{ID: 4, Ranks: 1})
	s.starts(1, 3)
	if s.Waits().Known {
		t.Error("the head is promised a time, but waits for a job with no limit")
	}
	if got := s.Usage()[4].Promised.CPUs; got != 1 {
		t.Errorf("%d CPUs of n4 are promised, want 1", got)
	}
}

func TestPriorityIsWorthSomeWaiting(t *testing.T) {
	s := newSite(t, coscheduler.EASY, 1, Resources{CPUs: 1})
	s.submit(Job{ID: 1}, Job{ID: 2, Priority: 2})
	s.starts(2)
	s.now = 2*coscheduler.PriorityStep - 1
	s.submit(Job{ID: 3, Priority: 2})
	s.now += 2
	s.submit(Job{ID: 4, Priority: 2})
	s.finish(2)
	for _, id := range []JobID{3, 1, 4} {
		s.starts(id)
		s.finish(id)
	}
}

func TestAJobThatCannotRunBlocksNoOne(t *testing.T) {
	for _, queue := range everyQueue {
		s := newSite(t, queue, 3, Resources{CPUs: 2})
		s.nodes[1].Unavailable, s.nodes[2].Reserved.CPUs, s.unplaceable = true, 1, 3
		s.SetNodes(s.nodes)
		s.submit(Job{ID: 1, Ranks: 4}, Job{ID: 2, Constraints: "1"}, Job{ID: 3}, Job{ID: 4, Ranks: 3})
		s.starts(4)
		s.wantReason(1, coscheduler.NoRoom)
		s.wantReason(2, coscheduler.NoRoom)
		s.wantReason(3, coscheduler.Unplaced)
		s.finish(4)
		s.nodes[1].Unavailable, s.nodes[2].Reserved.CPUs, s.unplaceable = false, 0, 0
		s.SetNodes(s.nodes)
		s.finish(2)
		s.starts(1, 3)
	}
}

func TestALongQueueIsWorkedThroughInShortPasses(t *testing.T) {
	const kinds, mostCalls = 5000, 500
	s := newSite(t, coscheduler.EASY, 1000, Resources{CPUs: 1})
	s.submit(Job{ID: 1, Ranks: 100, Constraints: "0"}, Job{ID: 2, Ranks: 100, Constraints: "0"})
	for id := JobID(3); id < kinds; id++ {
		s.submit(Job{ID: id, Constraints: "0" + string(rune(0x1000+id))})
	}
	s.submit(Job{ID: kinds})
	if pass := s.Schedule(0); !pass.Again || s.calls > mostCalls {
		t.Fatalf("the pass asked the placer %d times, and Again is %v", s.calls, pass.Again)
	}
	s.starts(kinds)
	s.calls = 0
	if s.starts(); s.calls > mostCalls {
		t.Errorf("nothing has changed, yet the placer was asked %d times", s.calls)
	}
}
