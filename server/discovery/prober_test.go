package discovery

import (
	"context"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
	"github.com/huddle-sched/huddle/internal/protocol"
)

func TestNoNodeEverOutspendsItsBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const total, crossZone = 1024 * cluster.MiB, 100 * cluster.MiB
		began := time.Unix(0, 0)
		budget, now := NewBudget(total, crossZone, nil), began
		var sent, sentAcross float64
		for range rapid.IntRange(1, 200).Draw(t, "flows") {
			now = now.Add(time.Duration(rapid.IntRange(0, 3600).Draw(t, "seconds")) * time.Second)
			if rapid.Bool().Draw(t, "restart") {
				budget = NewBudget(total, crossZone, budget.Spent(now))
			}
			g := budget.request("n1", rapid.Bool().Draw(t, "across"), rapid.Bool().Draw(t, "routine"), 1, now)
			used := cluster.Bytes(rapid.Int64Range(0, int64(g.bytes)).Draw(t, "used"))
			budget.settle(g, used)
			if sent += float64(used); g.crossZone {
				sentAcross += float64(used)
			}
			if days := 1 + now.Sub(began).Hours()/24; sent > days*float64(total)+1 || sentAcross > days*float64(crossZone)+1 {
				t.Fatalf("sent %v, and %v across zones, by day %v", sent, sentAcross, days)
			}
		}
	})
}

func TestRoutineTestsLeaveHalfForDiscovery(t *testing.T) {
	now := time.Now()
	budget := NewBudget(cluster.GiB, 0, map[string]Spending{"n1": {Bytes: float64(cluster.GiB) / 2, At: now}})
	if routine, discovery := budget.request("n1", false, true, 1, now), budget.request("n1", false, false, 1, now); routine.bytes != 0 || discovery.bytes != maxFlowBytes {
		t.Errorf("granted %v and %v", routine.bytes, discovery.bytes)
	}
}

func TestImpossibleFiguresAreDroppedAndCounted(t *testing.T) {
	figures := []float64{math.NaN(), math.Inf(1), -7}
	p := &Prober{Budget: NewBudget(DefaultBudget, 0, nil), Find: func(string) (Agent, bool) {
		return Agent{Call: func(context.Context, protocol.Task) (result protocol.Result, _ error) {
			for _, figure := range figures {
				result.Latencies = append(result.Latencies, cluster.Microseconds(figure))
				result.Flows = append(result.Flows, protocol.FlowResult{Rate: cluster.Mbps(figure), Closed: time.Second})
			}
			return result, nil
		}}, true
	}}
	ends := cluster.Ends{From: "a", To: "b"}
	latencies := p.Ping(t.Context(), []cluster.Ends{ends, ends, ends})
	readings := p.Send(t.Context(), infer.Round{Flows: []infer.Flow{{Ends: ends}, {Ends: ends}, {Ends: ends}}})
	for i, figure := range figures {
		if latencies[i] != infer.Untested || readings[i].Rate != 0 {
			t.Errorf("%v got through as %v and %v", figure, latencies[i], readings[i].Rate)
		}
	}
	if p.Dropped() != 6 {
		t.Errorf("%d were counted", p.Dropped())
	}
}

func TestTheQuickestTaskSetsAnAgentsClock(t *testing.T) {
	var c clocks
	const ahead = time.Hour
	for i, delay := range []time.Duration{30 * time.Millisecond, time.Millisecond, 50 * time.Millisecond} {
		sent := time.Duration(i) * time.Second
		got := c.offset("n1", clockZero.Add(sent), ahead+sent+delay)
		if miss := (got + ahead).Abs(); i > 0 && miss > 2*time.Millisecond {
			t.Errorf("after task %d the clock is off by %v", i, miss)
		}
	}
	if got := c.offset("n1", clockZero.Add(time.Minute), 0); got != time.Minute {
		t.Errorf("after the agent's restart the offset is %v", got)
	}
}
