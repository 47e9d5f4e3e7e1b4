package measure

import (
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	pingBytes = 8
	// Delays only ever add, so the shortest of several round trips is the path's own.
	pingsPerPeer = 16
	// pingPatience cuts the series short on long paths, where noise matters less.
	pingPatience = 300 * time.Millisecond
	// pingHandover is how long a peer has the sender to itself before the next one starts.
	pingHandover = 10 * time.Millisecond
)

func echo(conn net.Conn) {
	message := make([]byte, pingBytes)
	for {
		acknowledgeAtOnce(conn)
		if _, err := io.ReadFull(conn, message); err != nil {
			return
		}
		if _, err := conn.Write(message); err != nil {
			return
		}
	}
}

// Ping returns the one-way latency to each peer, or protocol.NoAnswer.
// Near peers are timed one by one; far or silent ones hold up no one.
func (t *Tester) Ping(ctx context.Context, peers []protocol.Peer) []cluster.Microseconds {
	latencies := make([]cluster.Microseconds, len(peers))
	var group sync.WaitGroup
	for i, peer := range peers {
		done := make(chan struct{})
		group.Go(func() {
			defer close(done)
			latencies[i] = t.ping(ctx, peer)
		})
		select {
		case <-done:
		case <-time.After(pingHandover):
		}
	}
	group.Wait()
	return latencies
}

func (t *Tester) ping(ctx context.Context, peer protocol.Peer) cluster.Microseconds {
	conn, err := t.connect(ctx, peer, purposeEcho)
	if err != nil {
		return protocol.NoAnswer
	}
	defer conn.Close()
	message, began, shortest := make([]byte, pingBytes), time.Now(), greetTimeout
	_ = conn.SetDeadline(began.Add(greetTimeout + pingPatience))
	for sent := 0; sent < pingsPerPeer && time.Since(began) < pingPatience; sent++ {
		start := time.Now()
		if _, err = conn.Write(message); err == nil {
			_, err = io.ReadFull(conn, message)
		}
		if err != nil {
			return protocol.NoAnswer
		}
		shortest = min(shortest, time.Since(start))
	}
	// The kernel's own figure is free of the wait for a processor at either end.
	if timed := kernelRoundTrip(conn); timed > 0 {
		shortest = min(shortest, timed)
	}
	latency := cluster.Microseconds(shortest.Seconds() * 1e6 / 2)
	t.NoteLatency(latency)
	return latency
}

// NoteLatency sets the latency that the next sample reports.
func (t *Tester) NoteLatency(latency cluster.Microseconds) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastLatency = latency
}
