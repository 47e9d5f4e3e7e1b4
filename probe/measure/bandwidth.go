package measure

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	chunkBytes = 256 << 10
	// The first fifth of a test is left out: it holds TCP's slow start and any shaper's burst.
	warmUpShare = 5
	// A flow runs on for a tenth more, so that senders who started later never get the link to themselves.
	overhangShare = 10
	// marksPerTest is how often a flow's progress is read.
	marksPerTest = 10
	// Past runningDry of its bytes, some of a flow's streams may have none left.
	runningDry = 0.9
	// starvedBelow is the share of a test that data must have been waiting for the network.
	starvedBelow = 0.7
)

// payload is random so that no tunnel can compress it.
var payload = sync.OnceValue(func() []byte {
	chunk := make([]byte, chunkBytes)
	_, _ = rand.Read(chunk)
	return chunk
})

var sinkBuffers = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

func (t *Tester) sink(conn net.Conn) {
	widenReceiver(conn)
	buffer := sinkBuffers.Get().(*[chunkBytes]byte)
	defer sinkBuffers.Put(buffer)
	for {
		n, err := conn.Read(buffer[:])
		if t.received.Add(int64(n)); err != nil {
			return
		}
	}
}

// Send runs the flows together and returns the rate of each.
func (t *Tester) Send(ctx context.Context, send protocol.Send) []protocol.FlowResult {
	start := time.Now().Add(send.Delay)
	results := make([]protocol.FlowResult, len(send.Flows))
	var flows sync.WaitGroup
	for i, flow := range send.Flows {
		flows.Go(func() { results[i] = t.runFlow(ctx, flow, start, send.Duration) })
	}
	flows.Wait()
	var total cluster.Mbps
	for _, result := range results {
		total += result.Rate
		t.sent.Add(int64(result.Sent))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastBandwidth = total
	return results
}

func (t *Tester) runFlow(ctx context.Context, flow protocol.Flow, start time.Time, duration time.Duration) protocol.FlowResult {
	conns := make(streams, flow.Streams)
	var dials errgroup.Group
	for i := range conns {
		dials.Go(func() (err error) {
			conns[i], err = t.connect(ctx, flow.To, purposeSink)
			return err
		})
	}
	if dials.Wait() != nil {
		conns.abort()
		return protocol.FlowResult{}
	}
	time.Sleep(time.Until(start))
	result := conns.flood(duration, int64(flow.MaxBytes))
	conns.abort()
	// A new connection waits behind what the switches still hold, which would delay the next round.
	if behind, err := t.connect(ctx, flow.To, purposeEcho); err == nil {
		behind.Close()
	}
	return result
}

// streams are the connections of one flow.
type streams []net.Conn

// flood sends for the duration, or until maxBytes are through if that comes first.
func (s streams) flood(duration time.Duration, maxBytes int64) protocol.FlowResult {
	began := s.mark()
	var failed atomic.Bool
	var writers sync.WaitGroup
	for _, conn := range s {
		_ = conn.SetDeadline(began.before.Add(longestTest))
		writers.Go(func() {
			if err := write(conn, maxBytes/int64(len(s))); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				failed.Store(true)
			}
		})
	}
	opened, closed := s.window(began, duration, maxBytes)
	time.Sleep(duration / overhangShare)
	for _, conn := range s {
		_ = conn.SetDeadline(began.before)
	}
	writers.Wait()

	result := protocol.FlowResult{Sent: cluster.Bytes(s.mark().sent), Opened: opened.before.Sub(started), Closed: closed.after.Sub(started)}
	if seconds := (result.Closed - result.Opened).Seconds(); !failed.Load() {
		result.Rate = cluster.Mbps(float64(max(closed.delivered-opened.delivered, 1)) * 8 / 1e6 / seconds)
		result.Starved = (closed.waiting - opened.waiting).Seconds() < starvedBelow*seconds*float64(len(s))
	}
	return result
}

// window watches the flow, and returns the marks between which it ran at its steady rate.
func (s streams) window(began mark, duration time.Duration, maxBytes int64) (opened, closed mark) {
	opened, closed = began, began
	for warm := false; closed.after.Sub(began.before) < duration; {
		tick := duration / marksPerTest
		time.Sleep(tick - time.Since(began.before)%tick)
		next := s.mark()
		if float64(next.delivered) > runningDry*float64(maxBytes) {
			if closed == opened {
				return began, next
			}
			break
		}
		if closed = next; !warm && (next.after.Sub(began.before) >= duration/warmUpShare || next.delivered >= maxBytes/warmUpShare) {
			warm = true
			// A probe that woke too late for that keeps the warm-up in.
			if next.after.Sub(began.before) < duration/2 {
				opened = next
			}
		}
	}
	return opened, closed
}

func write(conn net.Conn, bytes int64) error {
	for bytes > 0 {
		n, err := conn.Write(payload()[:min(bytes, chunkBytes)])
		if err != nil {
			return err
		}
		bytes -= int64(n)
	}
	return nil
}

// abort drops what is still queued, which would otherwise run into the next test.
func (s streams) abort() {
	for _, conn := range s {
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		if conn != nil {
			conn.Close()
		}
	}
}
