package partition

// queue is a max-heap of vertices by gain, in which the latest update wins a tie.
type queue struct {
	entries []entry
	// index is each vertex's place in entries, from 1, or 0 if it is not queued.
	index []int32
	clock uint32
}

type entry struct {
	key    int64
	vertex int32
}

func (q *queue) empty() bool { return len(q.entries) == 0 }

func (q *queue) reset() {
	for _, e := range q.entries {
		q.index[e.vertex] = 0
	}
	q.entries, q.clock = q.entries[:0], 0
}

// set queues the vertex, or changes its gain.
func (q *queue) set(vertex, gain int32) {
	q.clock++
	e := entry{key: int64(gain)<<32 | int64(q.clock), vertex: vertex}
	at := int(q.index[vertex]) - 1
	if at < 0 {
		at, q.entries = len(q.entries), append(q.entries, e)
	} else if e.key < q.entries[at].key {
		q.sink(at, e)
		return
	}
	for ; at > 0 && q.entries[(at-1)/2].key < e.key; at = (at - 1) / 2 {
		q.put(at, q.entries[(at-1)/2])
	}
	q.put(at, e)
}

func (q *queue) pop() int32 {
	top, last := q.entries[0].vertex, q.entries[len(q.entries)-1]
	q.entries, q.index[top] = q.entries[:len(q.entries)-1], 0
	if !q.empty() {
		q.sink(0, last)
	}
	return top
}

func (q *queue) sink(at int, e entry) {
	for child := 2*at + 1; child < len(q.entries); child = 2*at + 1 {
		if child+1 < len(q.entries) && q.entries[child+1].key > q.entries[child].key {
			child++
		}
		if q.entries[child].key < e.key {
			break
		}
		q.put(at, q.entries[child])
		at = child
	}
	q.put(at, e)
}

func (q *queue) put(at int, e entry) { q.entries[at], q.index[e.vertex] = e, int32(at+1) }
