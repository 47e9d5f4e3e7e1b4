package measure

import (
	"context"
	"net/netip"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	// observeWindow spans enough of the kernel's ticks to tell a busy processor from an idle one.
	observeWindow = 100 * time.Millisecond
	// wireOverhead allows for the headers and acknowledgements around a test's payload.
	wireOverhead = 1.1
)

// started is the zero of the clock that results are dated by.
var started = time.Now()

// Meter carries out the measuring tasks of one node.
type Meter struct {
	Host      *Host
	Interface Interface
	Tester    *Tester
}

// NewMeter opens the test port of the node with this id on the interface. dial may be nil.
func NewMeter(host *Host, data Interface, port uint16, id string, dial Dialer) (*Meter, error) {
	if dial == nil {
		dial = dialFrom(data.Address)
	}
	tester, err := listen(netip.AddrPortFrom(data.Address, port), id, dial)
	return &Meter{Host: host, Interface: data, Tester: tester}, err
}

// Counters is a reading of the node's running totals.
type Counters struct {
	at          time.Time
	busySeconds float64
	// sent and received leave out the tests' own bytes.
	sent, received float64
}

// Counters reads the running totals.
func (m *Meter) Counters() Counters {
	sent, received := m.Interface.counters()
	return Counters{
		at:          time.Now(),
		busySeconds: m.Host.busySeconds(),
		sent:        float64(sent) - wireOverhead*float64(m.Tester.sent.Load()),
		received:    float64(received) - wireOverhead*float64(m.Tester.received.Load()),
	}
}

func (c Counters) since(earlier Counters) protocol.Activity {
	seconds := c.at.Sub(earlier.at).Seconds()
	return protocol.Activity{
		CPU:     min(1, max(0, (c.busySeconds-earlier.busySeconds)/seconds)),
		Traffic: cluster.Mbps(max(0, c.sent-earlier.sent, c.received-earlier.received) * 8 / 1e6 / seconds),
	}
}

// Sample reports the node's use since an earlier reading, and returns the new reading too.
func (m *Meter) Sample(earlier Counters) (protocol.Sample, Counters) {
	now := m.Counters()
	activity := now.since(earlier)
	sample := protocol.Sample{CPU: activity.CPU, Traffic: activity.Traffic, Load: m.Host.loadAverage(), UsedMemory: m.Host.usedMemory()}
	m.Tester.mu.Lock()
	defer m.Tester.mu.Unlock()
	sample.Latency, sample.Bandwidth = m.Tester.lastLatency, m.Tester.lastBandwidth
	return sample, now
}

// Do carries out the measuring that a task asks for.
func (m *Meter) Do(ctx context.Context, task protocol.Task) protocol.Result {
	result := protocol.Result{ID: task.ID, Received: time.Since(started)}
	if task.Date {
		result.Date = time.Now()
	}
	switch {
	case task.Ping != nil:
		result.Latencies = m.Tester.Ping(ctx, task.Ping)
	case task.Send != nil:
		result.Flows = m.Tester.Send(ctx, *task.Send)
	case task.Observe:
		before := m.Counters()
		time.Sleep(observeWindow)
		activity := m.Counters().since(before)
		result.Activity = &activity
	}
	return result
}
