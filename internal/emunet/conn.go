package emunet

import (
	"net"
	"sync"
	"time"
)

const (
	// packetTime is how long one piece of a write holds the slowest link of its path.
	packetTime     = 500 * time.Microsecond
	minPacketBytes = 1500
	// sendAhead plays the socket's buffer: it keeps a link full while its writer waits for a processor.
	sendAhead = 10 * time.Millisecond
)

// conn paces what is written to it. Only the dialling end is slowed.
type conn struct {
	net.Conn
	network   *Network
	path      []*link
	roundTrip time.Duration

	mu              sync.Mutex
	inFlight        []packet
	delivered, sent int64
	// busyUntil is when the last packet arrives; busy is the time covered by packets so far.
	busyUntil time.Time
	busy      time.Duration
}

type packet struct {
	bytes   int
	arrival time.Time
}

func (c *conn) Write(data []byte) (written int, err error) {
	if len(data) < minPacketBytes && c.isIdle() {
		time.Sleep(c.roundTrip)
		return c.Conn.Write(data)
	}
	for written < len(data) && err == nil {
		// Booking several packets for one real write keeps the emulation cheap.
		var batch int
		var arrival time.Time
		for written+batch < len(data) && time.Until(arrival) < sendAhead {
			var bytes int
			bytes, arrival = c.network.enqueue(c.path, len(data)-written-batch)
			c.record(packet{bytes, arrival})
			batch += bytes
		}
		batch, err = c.Conn.Write(data[written : written+batch])
		written += batch
		time.Sleep(time.Until(arrival) - sendAhead)
	}
	return written, err
}

func (c *conn) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sent == 0
}

func (c *conn) record(p packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight = append(c.inFlight, p)
	c.sent += int64(p.bytes)
	c.busy += max(0, p.arrival.Sub(later(c.busyUntil, time.Now())))
	c.busyUntil = p.arrival
}

// Progress stands in for the kernel's counters, which see only the loopback.
func (c *conn) Progress() (delivered, sent int64, waiting time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for len(c.inFlight) > 0 && !c.inFlight[0].arrival.After(now) {
		c.delivered += int64(c.inFlight[0].bytes)
		c.inFlight = c.inFlight[1:]
	}
	return c.delivered, c.sent, c.busy - max(0, c.busyUntil.Sub(now))
}

// Close lets the queues drain first, as they would before any reply could pass them.
func (c *conn) Close() error {
	c.mu.Lock()
	drained := c.busyUntil
	c.mu.Unlock()
	time.Sleep(time.Until(drained))
	return c.Conn.Close()
}
