package transfers

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
)

const (
	// collectFor is how long a round waits for more requests after its first.
	collectFor      = 50 * time.Millisecond
	maxRoundMembers = 1000
	// maxPlanRows keeps a plan small enough to store. The offline command takes more.
	maxPlanRows = 200_000
)

// planRequest waits for its round. The rest is set before planned is closed.
type planRequest struct {
	settings
	flows   []transfer.Flow
	planned chan struct{}

	plan client.TransferPlan
	at   time.Time
	err  error
}

func (s *Service) planInRound(request client.TransferRequest) (plan client.TransferPlan, at time.Time, err error) {
	if len(request.Transfers) > maxPlanRows {
		return plan, at, client.Invalid("transfers", fmt.Errorf("a server plans at most %d; for more, use `huddle transfer plan --cluster`", maxPlanRows))
	}
	asked := &planRequest{planned: make(chan struct{})}
	if asked.settings, asked.flows, err = parsePlan(request); err != nil {
		return plan, at, err
	}
	select {
	case s.toPlan <- asked:
		<-asked.planned
		return asked.plan, asked.at, asked.err
	case <-s.ctx.Done():
		return plan, at, client.NewProblem(http.StatusServiceUnavailable, "this server no longer leads; try again")
	}
}

func (s *Service) runPlanRounds(ctx context.Context) {
	for {
		select {
		case first := <-s.toPlan:
			groups := map[settings][]*planRequest{}
			for _, asked := range s.collect(first) {
				groups[asked.settings] = append(groups[asked.settings], asked)
			}
			for settings, group := range groups {
				s.planTogether(settings, group)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) collect(first *planRequest) []*planRequest {
	round, rows, closing := []*planRequest{first}, len(first.flows), time.After(collectFor)
	for len(round) < maxRoundMembers && rows <= maxPlanRows {
		select {
		case next := <-s.toPlan:
			round, rows = append(round, next), rows+len(next.flows)
		case <-closing:
			return round
		}
	}
	return round
}

// planTogether plans alone a request that names its algorithm, and one that is refused.
func (s *Service) planTogether(settings settings, group []*planRequest) {
	network := transfer.Network{PortRate: settings.portRate}
	if settings.portRate == 0 {
		network.Known = s.state.Network()
	}
	var members []*planRequest
	var requests []transfer.Request
	for _, asked := range group {
		if len(group) > 1 && settings.algorithm == transfer.Auto && transfer.Check(network, asked.flows) == nil {
			members, requests = append(members, asked), append(requests, transfer.Request{Flows: asked.flows})
		}
	}
	if len(members) > 1 {
		// Only their sum can still be refused, and then each is planned alone.
		plans, _ := transfer.ScheduleRound(network, requests, settings.guard, 0)
		now := time.Now().UTC()
		for i, plan := range plans {
			members[i].plan, members[i].at = answerFor(plan), now
		}
	}
	for _, asked := range group {
		if asked.at.IsZero() {
			asked.plan, asked.err = settings.planAlone(network.Known, asked.flows)
			asked.at = time.Now().UTC()
		}
		close(asked.planned)
	}
}
