package transfer_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
)

func round(t rapid.TB, network transfer.Network, guard time.Duration, requests ...transfer.Request) []transfer.Plan {
	t.Helper()
	plans, err := transfer.ScheduleRound(network, requests, guard, 0)
	if err == nil {
		err = plantest.Check(network, flowsOf(requests), guard, plans...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return plans
}

func flowsOf(requests []transfer.Request) (flows [][]transfer.Flow) {
	for _, request := range requests {
		flows = append(flows, request.Flows)
	}
	return flows
}

func asking(flows ...transfer.Flow) transfer.Request { return transfer.Request{Flows: flows} }

func drawRequests(t *rapid.T, nodes int) []transfer.Request {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) transfer.Request { return asking(drawFlows(t, nodes)...) }), 1, 5).Draw(t, "requests")
}

func TestSmallRequestsGoFirstAndOthersFillTheGaps(t *testing.T) {
	plans := round(t, byteASecond, 0, asking(flow(0, 9, 100), flow(1, 8, 100)), asking(flow(0, 2, 2), flow(1, 2, 3)))
	if !near(plans[1].Makespan, 5) || !near(plans[0].Makespan, 103) {
		t.Errorf("got %+v", plans)
	}
}

func TestEveryRoundHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { round(t, drawTree(t, 8), drawGuard(t), drawRequests(t, 8)...) })
}

func TestAnOverdueRequestGoesFirstAndNothingHoldsItUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := transfer.Request{Flows: drawFlows(t, 8), Waited: 365 * 24 * time.Hour}
		together := round(t, gigabit, 0, append(drawRequests(t, 8), old)...)
		if got, alone := together[len(together)-1], round(t, gigabit, 0, old)[0]; !near(got.Makespan, alone.Makespan) {
			t.Fatalf("it takes %g, and alone %g", got.Makespan, alone.Makespan)
		}
	})
}

func TestTurnsCoverEveryByteAndKeepOthersOffTheirPorts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		network, requests := transfer.Network{Known: drawTree(t, 8).Known}, drawRequests(t, 8)
		plans, turns, err := transfer.Timetable(network.Known, requests)
		if err == nil {
			err = plantest.Check(network, flowsOf(requests), 0, plans...)
		}
		if err != nil {
			t.Fatal(err)
		}
		latest := map[string]int{}
		for i, turn := range turns {
			flow, piece := requests[turn.Request].Flows[turn.Flow], plans[turn.Request].Pieces[0]
			plans[turn.Request].Pieces = plans[turn.Request].Pieces[1:]
			if flow.Src != piece.Src || flow.Dst != piece.Dst || turn.Until != piece.Offset+piece.Bytes || turn.Due.Seconds() > piece.Start*1.000001 {
				t.Fatalf("%+v is not the turn of %+v", turn, piece)
			}
			for _, port := range []string{"from " + flow.Src, "to " + flow.Dst} {
				if before, used := latest[port]; used && !slices.Contains(turn.After, before) {
					t.Fatalf("turn %d does not wait for %d %s", i, before, port)
				}
				latest[port] = i
			}
		}
		if slices.ContainsFunc(plans, func(plan transfer.Plan) bool { return len(plan.Pieces) > 0 }) {
			t.Fatal("a piece has no turn")
		}
	})
}

func TestSlowSendersShareAFastReceiver(t *testing.T) {
	var c cluster.Cluster
	c.Switches = []cluster.Switch{{Name: "top"}}
	for i, rate := range []cluster.Mbps{1000, 100, 100, 100} {
		c.Nodes = append(c.Nodes, cluster.Node{Name: plantest.Node(i), Uplink: &cluster.Uplink{To: "top", Link: cluster.Link{Bandwidth: rate}}})
	}
	_, turns, err := transfer.Timetable(plantest.Known(c).Known, []transfer.Request{asking(flow(1, 0, 1e9), flow(2, 0, 1e9), flow(3, 0, 1e9))})
	if err != nil || len(turns) != 3 || slices.ContainsFunc(turns, func(turn transfer.Turn) bool { return turn.Due > time.Microsecond }) {
		t.Errorf("got %+v, %v; want all due at once", turns, err)
	}
}

func TestOnlyTheBusiestLinksTurnsAreUrgent(t *testing.T) {
	flows := plantest.NewSource(1, 0).AllToAll(4)
	heavy := flows[0].Src
	for i := range flows {
		if flows[i].Bytes = 1000; flows[i].Src == heavy {
			flows[i].Bytes = 2000
		}
	}
	_, turns, err := transfer.Timetable(plantest.Racks(1, 4, 1000, 1000).Known, []transfer.Request{{Flows: flows}})
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range turns {
		if flow := flows[turn.Flow]; turn.Urgent != (flow.Src == heavy) {
			t.Errorf("the turn of %+v is %+v", flow, turn)
		}
	}
}
