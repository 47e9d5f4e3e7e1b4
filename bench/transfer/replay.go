//go:build linux

package main

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
)

var portBytesPerSecond = float64(gigabit.PortRate) * 1e6 / 8

func replay(coflows []coflow) error {
	shared := make(chan []float64, 1)
	go func() { shared <- shareFairly(coflows) }()
	planned, err := planInRounds(coflows)
	if err != nil {
		return err
	}
	fair, alone := <-shared, make([]float64, len(coflows))
	for i, coflow := range coflows {
		alone[i] = plantest.Bound(gigabit, coflow.flows)
	}
	harness.Header("Completion times of the Facebook trace's coflows on 1 Gbit/s ports, simulated (target: a mean 2x better than fair sharing)",
		"Sharing", "Mean", "Median", "Longest", "Gain in the mean")
	for i, times := range [][]float64{fair, planned, alone} {
		harness.Row([]string{"max-min fair, by flow", "planned in rounds", "each alone (a bound)"}[i],
			harness.Seconds(mean(times)), harness.Seconds(harness.Median(times)), harness.Seconds(slices.Max(times)), harness.Times(mean(fair)/mean(times)))
	}
	return nil
}

func mean(figures []float64) (sum float64) {
	for _, figure := range figures {
		sum += figure
	}
	return sum / float64(len(figures))
}

// planInRounds does as the server does: at each arrival it plans all that is left. It returns each coflow's completion time.
func planInRounds(coflows []coflow) ([]float64, error) {
	times, left := make([]float64, len(coflows)), make([][]transfer.Flow, len(coflows))
	var active []int
	for arriving, coflow := range coflows {
		now, horizon := coflow.arrival, time.Duration(0)
		active, left[arriving] = append(active, arriving), slices.Clone(coflow.flows)
		if arriving+1 < len(coflows) {
			if horizon = duration(coflows[arriving+1].arrival - now); horizon == 0 {
				continue
			}
		}
		requests := make([]transfer.Request, len(active))
		for i, id := range active {
			requests[i] = transfer.Request{Flows: left[id], Waited: duration(now - coflows[id].arrival)}
		}
		plans, err := transfer.ScheduleRound(gigabit, requests, 0, horizon)
		if err != nil {
			return nil, err
		}
		for i, id := range active {
			left[id], times[id] = unsent(left[id], plans[i], horizon), now+plans[i].Makespan-coflows[id].arrival
		}
		active = slices.DeleteFunc(active, func(id int) bool { return len(left[id]) == 0 })
	}
	return times, nil
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// unsent returns what is left of the flows when a plan has run until horizon.
func unsent(flows []transfer.Flow, plan transfer.Plan, horizon time.Duration) []transfer.Flow {
	sent := map[[2]string]int64{}
	for _, piece := range plan.Pieces {
		if horizon > 0 && piece.End > horizon.Seconds() {
			piece.Bytes = int64((horizon.Seconds() - piece.Start) * portBytesPerSecond)
		}
		sent[[2]string{piece.Src, piece.Dst}] += piece.Bytes
	}
	for i, flow := range flows {
		flows[i].Bytes -= sent[[2]string{flow.Src, flow.Dst}]
	}
	return slices.DeleteFunc(flows, func(flow transfer.Flow) bool { return flow.Bytes == 0 })
}
