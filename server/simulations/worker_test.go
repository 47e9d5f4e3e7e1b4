package simulations

import (
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
)

func TestASimulationEndsAtTheTimeLimit(t *testing.T) {
	usual := timeLimit
	t.Cleanup(func() { timeLimit = usual })
	timeLimit = 50 * time.Millisecond

	endless := &task{request: client.SimulationRequest{Pattern: []string{"alltoall"}, Ranks: 64, Steps: 1_000_000}}
	if _, err := (&Service{}).simulate(t.Context(), &entry{}, endless); err == nil || !strings.Contains(err.Error(), "allows a simulation 50ms") {
		t.Errorf("got %v", err)
	}
}
