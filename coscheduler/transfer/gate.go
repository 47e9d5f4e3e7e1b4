package transfer

import (
	"math/bits"
	"slices"
)

const seatsPerWord = 64

// gate is a link's holders and waiters.
type gate struct {
	used float64
	// lastRank is the highest among the holders.
	lastRank int32
	holders  []holder
	waiters
	claims []claim
}

// claim is what the task of a seat needs here, and at the link that is likeliest to hold it up as well.
type claim struct {
	share    float64
	opposite need
}

type holder struct {
	task, rank int32
	share      float64
}

// fits reports whether there is room, or would be without the holders of later ranks.
func (g *gate) fits(share float64, rank int32) bool {
	if g.used+share <= 1+tolerance || g.lastRank <= rank {
		return g.used+share <= 1+tolerance
	}
	for _, holder := range g.holders {
		if holder.rank <= rank {
			share += holder.share
		}
	}
	return share <= 1+tolerance
}

func (g *gate) remove(task int32) {
	g.holders = slices.DeleteFunc(g.holders, func(h holder) bool { return h.task == task })
	g.used, g.lastRank = 0, 0
	for _, holder := range g.holders {
		g.used, g.lastRank = g.used+holder.share, max(g.lastRank, holder.rank)
	}
}

// firstReady returns the first waiter at a link, if there is room for it.
// On the way, those without room at their opposite link go to wait there. In a large plan that is nearly all of them.
func (l *lister) firstReady(link int32) int32 {
	g := &l.gates[link]
	for seat := g.firstSeat(); seat != none && l.admits(g, g.claims[seat].share, g.tasks[seat]); seat = g.firstSeat() {
		there := g.claims[seat].opposite
		other := &l.gates[there.link]
		if l.admits(other, there.share, g.tasks[seat]) {
			return g.tasks[seat]
		}
		g.vacate(seat)
		other.wait(there.seat)
	}
	return none
}

// admits is fits, but looks the task up only if it must.
func (l *lister) admits(g *gate, share float64, id int32) bool {
	return g.used+share <= 1+tolerance || g.lastRank > 0 && g.fits(share, l.states[id].rank)
}

// opposite is a port's other port, and an uplink's busiest other uplink, if any.
func (l *lister) opposite(own need, needs []need) need {
	best := own
	for _, other := range needs {
		if other != own && l.links[other.link].isPort == l.links[own.link].isPort && (best == own || l.loads[other.link] > l.loads[best.link]) {
			best = other
		}
	}
	return best
}

// waiters is a set of tasks that gives up the lowest first. Each task that may ever wait has a seat, in rising order.
type waiters struct {
	tasks []int32
	taken []uint64
	// No seat is taken in a word before lowest.
	lowest int
}

func newWaiters(seats int) waiters {
	return waiters{tasks: make([]int32, 0, seats), taken: make([]uint64, (seats+seatsPerWord-1)/seatsPerWord)}
}

func (w *waiters) addSeat(task int32) (seat int32) {
	w.tasks = append(w.tasks, task)
	return int32(len(w.tasks) - 1)
}

func (w *waiters) wait(seat int32) {
	w.taken[seat/seatsPerWord] |= 1 << (seat % seatsPerWord)
	w.lowest = min(w.lowest, int(seat/seatsPerWord))
}

func (w *waiters) vacate(seat int32) { w.taken[seat/seatsPerWord] &^= 1 << (seat % seatsPerWord) }

func (w *waiters) firstSeat() int32 {
	for ; w.lowest < len(w.taken); w.lowest++ {
		if word := w.taken[w.lowest]; word != 0 {
			return int32(w.lowest*seatsPerWord + bits.TrailingZeros64(word))
		}
	}
	return none
}

// first returns the lowest task that waits, or none.
func (w *waiters) first() int32 {
	if seat := w.firstSeat(); seat != none {
		return w.tasks[seat]
	}
	return none
}
