package coscheduler

import (
	"time"

	"github.com/huddle-sched/huddle/coscheduler/internal/ordered"
	"github.com/huddle-sched/huddle/placement"
)

const (
	// PriorityStep is the wait that one point of priority is worth.
	PriorityStep = time.Hour
	// maxPriority keeps the steps from overflowing.
	maxPriority = 1_000_000
)

func placeInLine(job *Job, serial uint64) ordered.Key {
	steps := time.Duration(min(max(job.Priority, -maxPriority), maxPriority))
	return ordered.Key{Since: job.Submitted - steps*PriorityStep, Serial: serial}
}

// queue has the waiting jobs in order, and again by size, so that a pass rules out many at a time.
type queue struct {
	all   ordered.Line[entry]
	kinds map[kindKey]*kind
	sizes []*size
}

// kindKey is all but the number of ranks that decides where a job fits.
type kindKey struct {
	perRank     placement.Resources
	sharing     sharing
	constraints string
}

func kindOf(job *Job) kindKey { return kindKey{job.PerRank, job.sharing(), job.Constraints} }

// kind remembers the placer's answers about some jobs.
type kind struct {
	kindKey
	sizes map[sizeKey]*size
	// bounds hold as of Scheduler.freed.
	bounds []bound
	freed  int
	// On the idle cluster, fitting ranks fit and unfitting ones, if not zero, do not, as of Scheduler.reshaped.
	fitting, unfitting int
	reshaped           int
}

// knows reports whether it is known if so many ranks fit on the idle cluster, and forgets what is out of date.
func (k *kind) knows(ranks, reshaped int) bool {
	if k.reshaped != reshaped {
		k.fitting, k.unfitting, k.reshaped = 0, 0, reshaped
	}
	return ranks <= k.fitting || k.unfitting > 0 && ranks >= k.unfitting
}

type sizeKey struct {
	ranks   int
	limited bool
}

// size holds jobs that differ only in their limits: where one cannot start, no longer one can.
type size struct {
	sizeKey
	kind *kind
	cpus int
	line ordered.Line[entry]
	// index is in queue.sizes.
	index int
	// stuck is what Scheduler.freed was when none of the jobs could start, or else zero.
	stuck int
}

func (q *queue) add(e *entry) {
	key := kindOf(&e.Job)
	k := q.kinds[key]
	if k == nil {
		k = &kind{kindKey: key, sizes: map[sizeKey]*size{}}
		q.kinds[key] = k
	}
	ranks := sizeKey{e.Ranks, e.length != forever}
	if e.size = k.sizes[ranks]; e.size == nil {
		e.size = &size{sizeKey: ranks, kind: k, cpus: e.cpus(), index: len(q.sizes)}
		k.sizes[ranks], q.sizes = e.size, append(q.sizes, e.size)
	}
	e.size.stuck = 0
	e.size.line.Insert(e.place, e.length, e)
	q.all.Insert(e.place, e.length, e)
}

// remove takes a job out, if it is in.
func (q *queue) remove(e *entry) {
	z := e.size
	if z == nil {
		return
	}
	e.size = nil
	q.all.Delete(e.place)
	if z.line.Delete(e.place); !z.line.Empty() {
		return
	}
	last := q.sizes[len(q.sizes)-1]
	last.index, q.sizes[z.index] = z.index, last
	q.sizes = q.sizes[:len(q.sizes)-1]
	if delete(z.kind.sizes, z.sizeKey); len(z.kind.sizes) == 0 {
		delete(q.kinds, z.kind.kindKey)
	}
}
