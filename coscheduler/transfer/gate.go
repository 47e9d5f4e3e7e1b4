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
	// opposite has, for each seat of a port, the task's seat at its other port.
	opposite []place
}

type place struct{ link, seat int32 }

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
// On the way, those whose other port is taken go to wait there. In a dense graph that is nearly all of them.
func (l *lister) firstReady(link int32) int32 {
	g := &l.gates[link]
	if !l.links[link].isPort {
		if id := g.first(); id != none && g.fits(l.needAt(id, link).share, l.states[id].rank) {
			return id
		}
		return none
	}
	for seat := g.firstSeat(); seat != none && l.portAdmits(g, g.tasks[seat]); seat = g.firstSeat() {
		there := g.opposite[seat]
		other := &l.gates[there.link]
		if l.portAdmits(other, g.tasks[seat]) {
			return g.tasks[seat]
		}
		g.vacate(seat)
		other.wait(there.seat)
	}
	return none
}

// portAdmits is fits, for a port. It looks the task up only if it must.
func (l *lister) portAdmits(port *gate, id int32) bool {
	return port.used == 0 || port.lastRank > 0 && port.lastRank > l.states[id].rank
}

// waiters is a set of tasks that gives up the lowest first. Each task that may ever wait has a seat, in rising order.
type waiters struct {
	tasks []int32
	taken []uint64
	// No seat is taken in a word before lowest.
	lowest int
}

func (w *waiters) addSeat(task int32) (seat int32) {
	if len(w.tasks)%seatsPerWord == 0 {
		w.taken = append(w.taken, 0)
	}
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
