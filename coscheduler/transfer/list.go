package transfer

import (
	"math"
	"slices"
)

const none = -1

var forever = math.Inf(1)

// task is bytes of a pair that hold its links for length.
type task struct {
	pair   int32
	bytes  int64
	length float64
}

func (p *problem) whole(order []int32) []task {
	tasks := make([]task, len(order))
	for i, id := range order {
		tasks[i] = task{id, p.pairs[id].bytes, p.pairs[id].length()}
	}
	return tasks
}

// lister starts, at each moment, the first tasks that fit. A task interrupts those of requests ranked after its own.
//
// A task waits at one link that keeps it from starting, and is looked at again only when that link has room.
type lister struct {
	*problem
	tasks      []task
	states     []taskState
	needs      []need
	gates      []gate
	guard, now float64
	// ends has the running tasks by the time they let go, and opened the gates with new room by their first waiter.
	ends, opened heap
	cuts         []cut
}

type taskState struct {
	// Its needs are those from first up to last.
	first, last int32
	rank        int32
	// cut is none unless the task runs.
	cut int32
	// convoy is nil for a task that takes no shared uplink.
	convoy     *convoy
	convoySeat int32
}

// need is a task's share of a link, and its seat among those who may wait there.
type need struct {
	link, seat int32
	share      float64
}

// list schedules tasks, given in order of priority, and starts none after until.
func (p *problem) list(tasks []task, guard, until float64) []cut {
	l := p.newLister(tasks, guard)
	for i := range tasks {
		l.try(int32(i))
	}
	for len(l.ends) > 0 && l.ends[0].key < until {
		for l.now = l.ends[0].key; len(l.ends) > 0 && l.ends[0].key == l.now; {
			// An interrupted task leaves its entry behind.
			if id := l.ends.pop().id; l.states[id].cut != none && l.letsGo(id) == l.now {
				l.release(id)
			}
		}
		l.admitWaiters()
	}
	return slices.DeleteFunc(l.cuts, func(c cut) bool { return c.bytes == 0 })
}

// newLister counts the seats first, since growing thousands of lists would take as long as the rest.
func (p *problem) newLister(tasks []task, guard float64) *lister {
	seats, followers, needs := make([]int, len(p.links)), make([]int, p.convoys+1), 0
	for _, task := range tasks {
		pair := &p.pairs[task.pair]
		for _, id := range pair.links {
			seats[id]++
		}
		followers[pair.convoy]++
		needs += len(pair.links)
	}
	l := &lister{problem: p, tasks: tasks, guard: guard, gates: make([]gate, len(p.links)),
		states: make([]taskState, len(tasks)), needs: make([]need, 0, needs), cuts: make([]cut, 0, len(tasks))}
	for id, count := range seats {
		l.gates[id] = gate{waiters: newWaiters(count), claims: make([]claim, 0, count)}
	}
	convoys := make([]convoy, len(followers))
	for i, task := range tasks {
		pair, first := &p.pairs[task.pair], len(l.needs)
		// Uplinks come first, since they keep a task waiting longest.
		for _, id := range slices.Backward(pair.links) {
			l.needs = append(l.needs, need{id, l.gates[id].addSeat(int32(i)), p.share(pair, id)})
		}
		for _, own := range l.needs[first:] {
			l.gates[own.link].claims = append(l.gates[own.link].claims, claim{own.share, l.opposite(own, l.needs[first:])})
		}
		state := &l.states[i]
		*state = taskState{first: int32(first), last: int32(len(l.needs)), rank: p.requests[pair.request].rank, cut: none}
		if pair.convoy > 0 {
			if state.convoy = &convoys[pair.convoy]; state.convoy.followers.tasks == nil {
				*state.convoy = convoy{leader: none, followers: newWaiters(followers[pair.convoy])}
			}
			state.convoySeat = state.convoy.followers.addSeat(int32(i))
		}
	}
	return l
}

func (l *lister) needsOf(id int32) []need { return l.needs[l.states[id].first:l.states[id].last] }

func (l *lister) letsGo(id int32) float64 {
	return l.cuts[l.states[id].cut].start + l.tasks[id].length + l.guard
}

// admitWaiters tries the waiters of all opened gates in one order. A gate shuts when its first waiter does not fit.
func (l *lister) admitWaiters() {
	for len(l.opened) > 0 {
		link := l.opened[0].id
		switch id := l.firstReady(link); {
		case id == none:
			l.opened.pop()
		case float64(id) > l.opened[0].key:
			l.opened.replaceLeast(entry{float64(id), link})
		default:
			l.leave(id, link)
			l.try(id)
			l.passLead(id, link)
		}
	}
}

func (l *lister) needAt(id, link int32) need {
	needs := l.needsOf(id)
	for needs[0].link != link {
		needs = needs[1:]
	}
	return needs[0]
}

// try starts a task, or makes it wait.
func (l *lister) try(id int32) {
	needs, rank := l.needsOf(id), l.states[id].rank
	for _, need := range needs {
		if !l.gates[need.link].fits(need.share, rank) {
			l.wait(id, need)
			return
		}
	}
	for _, need := range needs {
		gate := &l.gates[need.link]
		for gate.used+need.share > 1+tolerance && gate.lastRank > rank {
			last := slices.IndexFunc(gate.holders, func(h holder) bool { return h.rank == gate.lastRank })
			l.interrupt(gate.holders[last].task, need.link)
		}
		gate.holders = append(gate.holders, holder{id, rank, need.share})
		gate.used, gate.lastRank = gate.used+need.share, max(gate.lastRank, rank)
	}
	l.states[id].cut = int32(len(l.cuts))
	l.cuts = append(l.cuts, cut{l.tasks[id].pair, l.tasks[id].bytes, l.now})
	l.ends.push(l.letsGo(id), id)
}

// interrupt ends a task's piece a guard before now, and makes the rest wait at link.
func (l *lister) interrupt(id, link int32) {
	task, piece := &l.tasks[id], &l.cuts[l.states[id].cut]
	perByte := l.pairs[task.pair].perByte
	piece.bytes = min(piece.bytes, int64(max(0, l.now-l.guard-piece.start)/perByte))
	task.bytes -= piece.bytes
	task.length = float64(task.bytes) * perByte
	if l.release(id); task.bytes > 0 {
		l.wait(id, l.needAt(id, link))
	}
}

func (l *lister) release(id int32) {
	l.states[id].cut = none
	for _, need := range l.needsOf(id) {
		gate := &l.gates[need.link]
		gate.remove(id)
		if first := gate.first(); first != none {
			l.opened.push(float64(first), need.link)
		}
	}
}
