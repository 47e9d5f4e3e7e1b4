package coscheduler

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/internal/bitset"
	"github.com/huddle-sched/huddle/placement"
)

// stretch is some neighbouring CPUs that are expected to be idle at the same time.
type stretch struct {
	clearAt      time.Duration
	first, count int
}

// findShareable lists on each node the busy CPUs that a job may share, as many as it could use.
// The Default queue takes those that are idle soonest, since the job then runs at full speed. Gang takes the lowest.
func (s *Scheduler) findShareable(e *entry) {
	s.deal()
	lane := s.indexOf(e.laneIn(e.slot))
	for i, n := range s.nodes {
		if n.shareable = n.shareable[:0]; s.offered[i].CPUs == 0 {
			continue
		}
		if len(n.clearAt) < n.Capacity.CPUs {
			n.clearAt, n.stale = make([]time.Duration, n.Capacity.CPUs), bitset.Below(n.Capacity.CPUs)
		}
		if s.config.Queue == Default {
			n.refreshClearAt()
		}
		n.foreseenCPUs.Copy(*s.busy(n))
		n.foreseenCPUs.Subtract(*s.blocked(n, lane))
		n.listSoonest(&n.foreseenCPUs, e.cpus())
		s.work += 1 + n.foreseenCPUs.Count()/cpusPerLook
	}
}

func (n *node) refreshClearAt() {
	for cpu := range n.stale.Under(len(n.clearAt)) {
		n.clearAt[cpu] = 0
	}
	for cpu, h := range n.byCPU.Owners(&n.stale) {
		if cpu < len(n.clearAt) {
			n.clearAt[cpu] = max(n.clearAt[cpu], h.job.endsAt)
		}
	}
	n.stale.Copy(bitset.Set{})
}

// listSoonest sorts only now and then, and in between passes over what is later than enough others.
func (n *node) listSoonest(cpus *bitset.Set, want int) {
	const leastRoom = 8
	cutoff, room := forever, leastRoom
	for cpu := range cpus.Under(n.Capacity.CPUs) {
		switch at, last := n.clearAt[cpu], len(n.shareable)-1; {
		case at >= cutoff:
		case last >= 0 && n.shareable[last] == stretch{at, cpu - n.shareable[last].count, n.shareable[last].count}:
			n.shareable[last].count++
		default:
			if n.shareable = append(n.shareable, stretch{at, cpu, 1}); len(n.shareable) > room {
				cutoff = n.keepSoonest(want)
				room = 2*len(n.shareable) + leastRoom
			}
		}
	}
	n.keepSoonest(want)
}

// keepSoonest drops the stretches that are not needed for so many CPUs, and returns when all of those are idle.
func (n *node) keepSoonest(want int) time.Duration {
	slices.SortFunc(n.shareable, func(a, b stretch) int { return cmp.Or(cmp.Compare(a.clearAt, b.clearAt), a.first-b.first) })
	for i, kept := range n.shareable {
		if want -= kept.count; want <= 0 {
			n.shareable = n.shareable[:i+1]
			return kept.clearAt
		}
	}
	return forever
}

// narrow cuts s.offered down to the CPUs that are idle by the earliest time with which the job fits.
func (s *Scheduler) narrow(e *entry) {
	var times []time.Duration
	for _, n := range s.nodes {
		for _, shareable := range n.shareable {
			times = append(times, shareable.clearAt)
		}
	}
	slices.Sort(times)
	times = slices.Compact(times)
	whole := slices.Clone(s.offered)
	fitsBy := func(nth int) bool {
		return s.fits(e, func(i int) placement.Resources {
			n, offered := s.nodes[i], whole[i]
			if nth < len(times) {
				offered.CPUs = min(offered.CPUs, n.open(s.busy(n))+n.shareableBy(times[nth]))
			}
			return offered
		})
	}
	fitsBy(sort.Search(len(times), fitsBy))
}

func (n *node) shareableBy(at time.Duration) (cpus int) {
	for _, shareable := range n.shareable {
		if shareable.clearAt > at {
			break
		}
		cpus += shareable.count
	}
	return cpus
}
