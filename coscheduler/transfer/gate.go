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

// first returns the lowest task that waits, or none.
func (w *waiters) first() int32 {
	for ; w.lowest < len(w.taken); w.lowest++ {
		if word := w.taken[w.lowest]; word != 0 {
			return w.tasks[w.lowest*seatsPerWord+bits.TrailingZeros64(word)]
		}
	}
	return none
}
