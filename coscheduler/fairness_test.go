package coscheduler_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/coscheduler"
)

// runMinute lets a minute pass, and ends the jobs that have had as many minutes of turns as they last.
func (s *site) runMinute(left map[JobID]float64) {
	turns := s.Turns()
	if turns == nil {
		turns = [][]JobID{slices.Collect(maps.Keys(s.started))}
	}
	for _, id := range slices.Concat(turns...) {
		left[id] -= 1 / float64(len(turns))
	}
	s.now += time.Minute
	for _, id := range slices.Sorted(maps.Keys(s.started)) {
		if left[id] <= 0 {
			s.finish(id)
		}
	}
}

// drawStream returns a function that submits the next of a few kinds of job, none of which lasts over five minutes.
func drawStream(t *rapid.T, s *site, left map[JobID]float64, adjust func(*Job)) func() {
	kinds := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Job { return drawJob(t, 0) }), 2, 7).Draw(t, "kinds")
	return func() {
		job := kinds[len(left)%len(kinds)]
		job.ID = JobID(len(left) + 1)
		adjust(&job)
		left[job.ID] = 3
		if job.Limit > 0 {
			left[job.ID] = min(job.Limit.Minutes(), 5)
		}
		s.submit(job)
	}
}

func TestBackfillNeverDelaysTheHead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, left := drawSite(t, coscheduler.EASY), map[JobID]float64{}
		submit := drawStream(t, s, left, func(job *Job) { job.Limit = min(job.Limit, 5*time.Minute) })
		promised := map[JobID]time.Duration{}
		for range 40 {
			submit()
			submit()
			s.schedule()
			waits := s.Waits()
			if at, was := promised[waits.Head]; was && (!waits.Known || waits.PromisedAt > at || s.now >= at) {
				t.Fatalf("job %d was promised %v, and at %v the waits are %+v", waits.Head, at, s.now, waits)
			}
			if waits.Known {
				promised[waits.Head] = waits.PromisedAt
			}
			s.runMinute(left)
		}
	})
}

func TestNoJobStarvesInAnEndlessStream(t *testing.T) {
	// A head waits for jobs of at most five minutes, in at most four slots, and once more for those that fill in.
	const longestAsHead = 2 * 5 * 4 * time.Minute
	rapid.Check(t, func(t *rapid.T) {
		s, left := drawSite(t, everyQueue...), map[JobID]float64{}
		submit := drawStream(t, s, left, func(*Job) {})
		head, since := JobID(0), s.now
		for range 80 {
			submit()
			submit()
			s.schedule()
			waits := s.Waits()
			for id, job := range s.jobs {
				if _, started := s.started[id]; !started && waits.Why(job) != coscheduler.NoRoom && (!waits.HasHead || id < waits.Head) {
					t.Fatalf("job %d is passed over: %+v", id, waits)
				}
			}
			if !waits.HasHead || waits.Head != head {
				head, since = waits.Head, s.now
			}
			if s.now-since > longestAsHead {
				t.Fatalf("job %d has been the head since %v, and it is %v", head, since, s.now)
			}
			s.runMinute(left)
		}
	})
}
