package transport

import (
	"errors"
	"math"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/transport/internal/shared"
)

// largestPacket bounds how long the other side waits for a copy.
const largestPacket = 16 << 10

// packetBytes is how much is copied before the other side may go on. A window holds two if it can, so that both sides copy at once.
func (j *Job) packetBytes() int {
	return min(max(int(j.memory.Buffers.Load())/2, 1)*shared.BufferBytes, largestPacket)
}

// peer is the two channels between this rank and another.
//
// A neighbour, on the same node, writes straight into this rank's ring. Its sockets are bells, and close when it dies.
// For a rank elsewhere they are TCP connections: bytes go one way, and each byte that comes back is so many credits.
type peer struct {
	in, out  int
	incoming *shared.Ring
	inbox
	sentHeader [headerBytes]byte

	neighbour *shared.Rank
	outgoing  *shared.Ring

	// credit is how many more bytes may be sent, and granted how many the peer was ever allowed.
	credit, granted int
	// readable says that in has bytes for the ring, and congested that out would take none.
	readable, congested bool
	// inFlight says that something was sent over TCP.
	inFlight bool
}

// isSpent reports whether nothing more can come.
func (p *peer) isSpent() bool { return p.in == shared.NoFile && p.incoming.Unread() == 0 }

func (j *Job) hasCredit(p *peer) bool {
	if p.neighbour != nil {
		return p.outgoing.HasRoom()
	}
	return p.credit > 0 && !p.congested && j.memory.Window() > 0
}

// sendPart passes on as much of a header and then a body as it can, and returns how much that was.
func (j *Job) sendPart(p *peer, header, body []byte) int {
	if p.neighbour != nil {
		defer ringBell(&p.neighbour.WantsData, p.out)
		return p.outgoing.Write(func(room []byte) int {
			ofHeader := copy(room, header)
			return ofHeader + copy(room[ofHeader:], body[:min(len(body), j.packetBytes()-ofHeader)])
		})
	}
	header = header[:min(len(header), p.credit)]
	sent, err := shared.Write(p.out, header, body[:min(len(body), p.credit-len(header))])
	if p.congested = errors.Is(err, unix.EAGAIN); err != nil && !p.congested {
		hangUp(&p.out)
	}
	p.credit, p.inFlight = p.credit-sent, true
	return sent
}

// takeIn brings in what has come, up to the end of one message, and reports whether anything changed.
func (j *Job) takeIn(p *peer) (changed bool) {
	if p.readable {
		changed = p.incoming.Write(p.readSocket) > 0 || !p.readable
	}
	for had := len(p.messages); len(p.messages) == had && j.admits(p); changed = true {
		if p.incoming.Read(func(unread []byte) int { return j.assemble(p, unread[:min(len(unread), j.packetBytes())]) }) == 0 {
			break
		}
		if p.neighbour != nil {
			ringBell(&p.neighbour.WantsRoom, p.in)
		}
	}
	if p.neighbour == nil && p.in != shared.NoFile {
		p.grant(j.memory.Window())
	}
	return changed
}

func (p *peer) readSocket(room []byte) int {
	count := read(&p.in, room)
	p.readable = count == len(room)
	return count
}

// grant returns credits, once they make up half of the window.
func (p *peer) grant(window int) {
	due := p.incoming.Taken() + window - p.granted
	if window == 0 || due < max(window/2, shared.BufferBytes) {
		return
	}
	credits := min(due/shared.BufferBytes, math.MaxUint8)
	if _, err := shared.Write(p.in, []byte{byte(credits)}, nil); err == nil {
		p.granted += credits * shared.BufferBytes
	}
}

// hear reads the credits or the chimes that a socket holds, and returns their sum.
func hear(socket *int) (sum int) {
	var heard [64]byte
	for _, credits := range heard[:read(socket, heard[:])] {
		sum += int(credits)
	}
	return sum
}

func ringBell(wish *atomic.Bool, socket int) {
	if wish.Load() && wish.Swap(false) {
		// A full socket rings already, and a broken one is noticed by poll.
		_, _ = shared.Write(socket, []byte{0}, nil)
	}
}

// read hangs up a socket that has ended.
func read(socket *int, buffer []byte) int {
	count, err := shared.Read(*socket, buffer)
	if count == 0 && !errors.Is(err, unix.EAGAIN) {
		hangUp(socket)
	}
	return count
}

func hangUp(socket *int) {
	if *socket != shared.NoFile {
		unix.Close(*socket)
		*socket = shared.NoFile
	}
}
