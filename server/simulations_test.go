package server_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/emunet"
)

// endlessSimulation would take hours.
var endlessSimulation = client.SimulationRequest{Pattern: []string{"alltoall"}, Ranks: 64, Steps: 1_000_000}

func (s *site) awaitSimulation(id string, state client.JobState) (simulation client.Simulation) {
	s.Helper()
	s.eventually("the simulation is "+string(state), func() bool {
		simulation = must(s.api.Simulation(s.Context(), id))(s)
		return simulation.State == state || simulation.State.IsFinal()
	})
	if simulation.State != state {
		s.Fatalf("got %+v, want it %s", simulation, state)
	}
	return simulation
}

func TestSimulationsOnTheMeasuredClusterOutliveARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.declare(withCPUs(emunet.Racks([]int{2}, 400, 100, 0), 1))
	const body = `{"measured": true, "latency": "0s", "trace": [{"text": "0 send 1 0 5e7\n1 recv 0 0 5e7"}]}`
	var first, repeated client.Simulation
	for _, answer := range []*client.Simulation{&first, &repeated} {
		if sent := s.send("POST", "/v1/simulations", body, "Idempotency-Key", "k"); sent.status != http.StatusAccepted || json.Unmarshal([]byte(sent.body), answer) != nil {
			t.Fatalf("got %+v", sent)
		}
	}
	done := s.awaitSimulation(first.ID, client.Succeeded)
	if repeated.ID != first.ID || done.Progress != 1 || done.Report.Results[0].Makespan != 1 {
		t.Errorf("got %+v with %+v, and the repeat got %s", done, done.Report, repeated.ID)
	}
	deadlocked := must(s.api.Simulate(t.Context(), client.SimulationRequest{Trace: []client.TraceFile{{Text: "0 recv 0 3 1"}}}))(t)
	if reason := s.awaitSimulation(deadlocked.ID, client.Failed).Reason; !strings.Contains(reason, "rank 0 waits to receive (tag 3)") {
		t.Errorf("got %s", reason)
	}
	cutShort := must(s.api.Simulate(t.Context(), endlessSimulation))(t)
	s.awaitSimulation(cutShort.ID, client.Running)

	s.restart()
	if again := s.awaitSimulation(first.ID, client.Succeeded); !reflect.DeepEqual(again, done) {
		t.Errorf("got %+v, want %+v", again, done)
	}
	if reason := s.awaitSimulation(cutShort.ID, client.Failed).Reason; !strings.Contains(reason, "restart") {
		t.Errorf("got %s", reason)
	}
	if sent := s.send("POST", "/v1/simulations", `{"pattern": ["ring"]}`, "Idempotency-Key", "k"); sent.status != http.StatusUnprocessableEntity {
		t.Errorf("another request with the same key got %+v", sent)
	}
}

func TestSimulationsAreBoundedAndTheirOwners(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.declare(declarable(1))
	holder := func(name string, role client.Role) *client.Client {
		return must(client.New(must(s.api.CreateToken(t.Context(), client.Caller{Name: name, Role: role}))(t).Token, ""))(t)
	}
	owner, other, reader := holder("owner", client.Submit), holder("other", client.Submit), holder("reader", client.Read)
	var ids []string
	for range 8 {
		ids = append(ids, must(owner.Simulate(t.Context(), endlessSimulation))(t).ID)
	}
	s.awaitSimulation(ids[0], client.Running)
	s.awaitSimulation(ids[1], client.Queued)
	must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 4, Pattern: "ring"}))(t)

	status := func(_ client.Simulation, err error) int { return statusOf(err) }
	for what, c := range map[string][2]int{
		"a ninth":          {status(owner.Simulate(t.Context(), endlessSimulation)), http.StatusTooManyRequests},
		"a reader's":       {status(reader.Simulate(t.Context(), endlessSimulation)), http.StatusForbidden},
		"a look":           {status(other.Simulation(t.Context(), ids[0])), http.StatusForbidden},
		"another's cancel": {status(other.CancelSimulation(t.Context(), ids[0])), http.StatusForbidden},
		"an unknown one":   {status(other.Simulation(t.Context(), "none")), http.StatusNotFound},
		"no history":       {status(other.Simulate(t.Context(), client.SimulationRequest{History: "1h"})), http.StatusUnprocessableEntity},
		"a huge one":       {status(other.Simulate(t.Context(), client.SimulationRequest{Workload: strings.Repeat(" ", 33<<20)})), http.StatusRequestEntityTooLarge},
	} {
		if c[0] != c[1] {
			t.Errorf("%s got %d, want %d", what, c[0], c[1])
		}
	}
	if seen, all := must(other.Simulations(t.Context()))(t), must(reader.Simulations(t.Context()))(t); len(seen) != 0 || len(all) != len(ids) || all[0].ID != ids[7] {
		t.Errorf("another submitter sees %v, and a reader %v", seen, all)
	}
	for _, id := range ids {
		if cancelled := must(owner.CancelSimulation(t.Context(), id))(t); cancelled.State != client.Cancelled {
			t.Errorf("got %+v", cancelled)
		}
	}
	for range 50 {
		s.awaitSimulation(must(other.Simulate(t.Context(), client.SimulationRequest{Pattern: []string{"none"}}))(t).ID, client.Succeeded)
	}
	s.restart()
	if left := must(s.api.Simulations(t.Context()))(t); len(left) != 50 || left[49].Owner != "other" {
		t.Errorf("%d are kept, of which the oldest is %+v", len(left), left[len(left)-1])
	}
}
