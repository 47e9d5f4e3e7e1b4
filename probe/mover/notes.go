//go:build linux

package mover

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	notesQueued = 256
	notesIdle   = 30 * time.Second
	// maxNotesBytes bounds what one connection brings. The writer then opens another.
	maxNotesBytes = 16 << 20
)

// note tells a receiver that one of the turns before its Turn is over. A lost note only makes that turn wait until it is due.
type note struct {
	Round protocol.Round `json:"round"`
	Turn  int            `json:"turn"`
}

// notes keeps a connection to each receiver that has lately been told something.
type notes struct {
	mover  *Mover
	mu     sync.Mutex
	queues map[protocol.Peer]chan note
}

// send never blocks.
func (n *notes) send(peer protocol.Peer, sent note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.queues[peer] == nil {
		n.queues[peer] = make(chan note, notesQueued)
		go n.deliver(peer, n.queues[peer])
	}
	select {
	case n.queues[peer] <- sent:
	default:
	}
}

func (n *notes) deliver(peer protocol.Peer, queue chan note) {
	ctx, hangUp := context.WithCancel(n.mover.ctx)
	defer func() {
		hangUp()
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.queues, peer)
	}()
	conn, err := n.mover.connect(ctx, peer, greeting{})
	for err == nil {
		select {
		case next := <-queue:
			err = json.NewEncoder(conn).Encode(next)
		case <-time.After(notesIdle):
			return
		case <-ctx.Done():
			return
		}
	}
}

func (n *notes) receive(conn io.Reader) {
	for decoder, next := json.NewDecoder(io.LimitReader(conn, maxNotesBytes)), (note{}); decoder.Decode(&next) == nil; {
		n.mover.turns.noted(next)
	}
}
