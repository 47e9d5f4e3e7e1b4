package measure

import (
	"context"
	"crypto/rand"
	"net"
	"sync"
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
	defer conns.abort()
	var dials errgroup.Group
	for i := range conns {
		dials.Go(func() (err error) {
			conns[i], err = t.connect(ctx, flow.To, purposeSink)
			return err
		})
	}
	if dials.Wait() != nil {
		return protocol.FlowResult{}
	}
	time.Sleep(time.Until(start))
	return conns.flood(duration, int64(flow.MaxBytes))
}

// streams are the connections of one flow.
type streams []net.Conn

// flood sends for the duration, or until maxBytes are written if that comes first.
func (s streams) flood(duration time.Duration, maxBytes int64) protocol.FlowResult {
	began, quota := time.Now(), maxBytes/int64(len(s))
	warm, ended := make(chan struct{}, len(s)), make(chan error, len(s))
	var writers sync.WaitGroup
	for _, conn := range s {
		_ = conn.SetDeadline(began.Add(longestTest))
		writers.Go(func() {
			err := write(conn, quota/warmUpShare)
			if warm <- struct{}{}; err == nil {
				err = write(conn, quota-quota/warmUpShare)
			}
			ended <- err
		})
	}

	select {
	case <-warm:
	case <-time.After(duration / warmUpShare):
	}
	// The clock is read outside the counters, so that a preemption can only lower the rate.
	opened, before := time.Now(), s.progress()
	var failure error
	select {
	case failure = <-ended:
	case <-time.After(duration - duration/warmUpShare):
	}
	after, window := s.progress(), time.Since(opened)
	time.Sleep(window / overhangShare)
	for _, conn := range s {
		_ = conn.SetDeadline(began)
	}
	writers.Wait()

	result := protocol.FlowResult{Sent: cluster.Bytes(s.progress().sent), Opened: opened.Sub(started), Closed: opened.Sub(started) + window}
	if failure == nil {
		result.Rate = cluster.Mbps(float64(max(after.delivered-before.delivered, 1)) * 8 / 1e6 / window.Seconds())
		result.Starved = (after.waiting-before.waiting).Seconds() < starvedBelow*window.Seconds()*float64(len(s))
	}
	return result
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

// progress is a sender's view of its connections. It comes from the kernel's
// acknowledgements, so a probe that is slow to be scheduled does not distort it.
type progress struct {
	delivered, sent int64
	// waiting is how long data was queued with only the network holding it back.
	waiting time.Duration
}

// emulated is a connection that paces itself, and so knows its own progress.
type emulated interface {
	Progress() (delivered, sent int64, waiting time.Duration)
}

func (s streams) progress() (sum progress) {
	for _, conn := range s {
		var one progress
		if paced, ok := conn.(emulated); ok {
			one.delivered, one.sent, one.waiting = paced.Progress()
		} else {
			one = kernelProgress(conn)
		}
		sum.delivered += one.delivered
		sum.sent += one.sent
		sum.waiting += one.waiting
	}
	return sum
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
