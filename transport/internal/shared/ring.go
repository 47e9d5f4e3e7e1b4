package shared

import "sync/atomic"

// counters count bytes since the job began. Byte number n lies at (n - base) mod size.
type counters struct {
	// The writer changes base and size only while the ring is empty.
	head, base, size atomic.Uint64
	writing          atomic.Bool
	_                [cacheLine - 28]byte
	tail             atomic.Uint64
	_                [cacheLine - 8]byte
}

// Ring is a queue of bytes with one writer and one reader. Its free room is the writer's credit.
type Ring struct {
	*counters
	memory *Memory
	offset int
	data   []byte
	// clearedAt is the head at which Reclaim last left the ring without a page.
	clearedAt uint64
}

// Unread returns how many bytes the ring holds.
func (r *Ring) Unread() int { return int(r.head.Load() - r.tail.Load()) }

// Taken returns how many bytes have ever been read.
func (r *Ring) Taken() int { return int(r.tail.Load()) }

// IsWriting reports whether the writer is in the middle of a packet.
func (r *Ring) IsWriting() bool { return r.writing.Load() }

// HasRoom reports whether Write would find any.
func (r *Ring) HasRoom() bool { return r.room(r.memory.Window(), r.Unread()) > 0 }

func (r *Ring) room(window, unread int) int {
	if unread > 0 && window != int(r.size.Load()) {
		return 0 // The ring must run empty before it can follow the window.
	}
	return window - unread
}

// Write passes the room ahead, if there is any, to fill, and adds as many bytes as that returns.
func (r *Ring) Write(fill func(room []byte) int) (written int) {
	// The probe halts and then looks for writers; a writer shows itself and then looks for a halt. One sees the other.
	r.writing.Store(true)
	defer r.writing.Store(false)
	window, unread, head := r.memory.Window(), r.Unread(), r.head.Load()
	room := r.room(window, unread)
	if room <= 0 {
		return 0
	}
	if unread == 0 {
		// Starting over also keeps a lightly used ring on its first pages.
		r.base.Store(head)
		r.size.Store(uint64(window))
	}
	written = fill(r.run(head, room))
	r.head.Store(head + uint64(written))
	return written
}

// Read passes the unread bytes ahead, if there are any, to take, and removes as many as that returns.
func (r *Ring) Read(take func(unread []byte) int) (taken int) {
	if unread := r.Unread(); unread > 0 {
		tail := r.tail.Load()
		taken = take(r.run(tail, unread))
		r.tail.Store(tail + uint64(taken))
	}
	return taken
}

// run returns the memory of count bytes from a number on, or of as many as lie in one piece.
func (r *Ring) run(from uint64, count int) []byte {
	start, size := r.position(from)
	return r.data[start:min(start+count, size)]
}

// position stays within the ring whatever the counters say, since the probe cannot trust them.
func (r *Ring) position(number uint64) (start, size int) {
	bounded := min(max(r.size.Load(), 1), uint64(len(r.data)))
	return int((number - r.base.Load()) % bounded), int(bounded)
}

// Reclaim passes each stretch of the job's memory that holds nothing unread to release. The job must be halted.
// A ring whose writer is in the middle of a packet keeps all that it has.
func (r *Ring) Reclaim(release func(offset, length int)) {
	if r.IsWriting() {
		return
	}
	head, tail := r.head.Load(), r.tail.Load()
	between := func(start, end int) {
		if start < end {
			release(r.offset+start, end-start)
		}
	}
	first, size := r.position(tail)
	end, _ := r.position(head)
	switch {
	case head == r.clearedAt:
	case head == tail:
		between(0, len(r.data))
		r.clearedAt = head
	case first < end:
		between(0, first)
		between(end, len(r.data))
	default:
		between(end, first)
		between(size, len(r.data))
	}
}
