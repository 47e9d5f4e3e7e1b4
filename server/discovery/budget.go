package discovery

import (
	"maps"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Default allowances of each node, a day.
const (
	DefaultBudget          = 8 * cluster.GiB
	DefaultCrossZoneBudget = 512 * cluster.MiB
)

const (
	day = 24 * time.Hour
	// maxFlowBytes ends a flow early on a very fast link.
	maxFlowBytes = 128 * cluster.MiB
	// minFlowBytes is the least that outlasts a socket's buffer. A flow gets that or nothing.
	minFlowBytes = 8 * cluster.MiB
	// routineShare of an allowance is open to routine tests. The rest is kept for discovery.
	routineShare = 0.5
)

// Spending is how much of its allowances a node had used at a moment.
type Spending struct {
	Bytes, CrossZoneBytes float64
	At                    time.Time
}

// Budget limits the bytes that each node sends in tests. A node starts with
// one day's allowance, and what it spends comes back evenly over a day.
type Budget struct {
	total, crossZone float64

	mu      sync.Mutex
	spent   map[string]Spending
	sent    cluster.Bytes
	skipped int
}

// NewBudget returns a budget with these daily allowances, of which earlier is spent.
func NewBudget(total, crossZone cluster.Bytes, earlier map[string]Spending) *Budget {
	b := &Budget{total: float64(total), crossZone: float64(crossZone), spent: map[string]Spending{}}
	maps.Copy(b.spent, earlier)
	return b
}

// Spent returns what NewBudget needs to go on from here.
func (b *Budget) Spent(now time.Time) map[string]Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.spent, func(_ string, spending Spending) bool { return now.Sub(spending.At) > day })
	return maps.Clone(b.spent)
}

// Totals returns the bytes sent and the flows refused so far.
func (b *Budget) Totals() (sent cluster.Bytes, skipped int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sent, b.skipped
}

// grant is leave to send up to so many bytes, charged before they are sent.
type grant struct {
	node      string
	crossZone bool
	bytes     cluster.Bytes
}

// request charges for one of a node's flows, out of as many still to come in this round. It may grant nothing.
func (b *Budget) request(node string, crossZone, routine bool, flows int, now time.Time) grant {
	b.mu.Lock()
	defer b.mu.Unlock()
	spending := b.spent[node]
	refilled := max(0, now.Sub(spending.At).Seconds()/day.Seconds())
	spending = Spending{Bytes: max(0, spending.Bytes-refilled*b.total), CrossZoneBytes: max(0, spending.CrossZoneBytes-refilled*b.crossZone), At: now}
	b.spent[node] = spending

	share := 1.0
	if routine {
		share = routineShare
	}
	left := share*b.total - spending.Bytes
	if crossZone {
		left = min(left, share*b.crossZone-spending.CrossZoneBytes)
	}
	g := grant{node: node, crossZone: crossZone, bytes: min(maxFlowBytes, cluster.Bytes(left)/cluster.Bytes(flows))}
	if g.bytes < minFlowBytes {
		g.bytes = 0
		b.skipped++
	}
	b.charge(g, g.bytes)
	return g
}

// settle gives back what a flow did not send.
func (b *Budget) settle(g grant, sent cluster.Bytes) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent += sent
	b.charge(g, sent-g.bytes)
}

func (b *Budget) charge(g grant, bytes cluster.Bytes) {
	spending := b.spent[g.node]
	if spending.Bytes += float64(bytes); g.crossZone {
		spending.CrossZoneBytes += float64(bytes)
	}
	b.spent[g.node] = spending
}
