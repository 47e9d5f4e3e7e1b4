package transfer

import (
	"cmp"
	"slices"
	"time"
)

// A request is overdue once it has waited for patience and overdueFactor times its own bound.
const (
	patience      = 10 * time.Minute
	overdueFactor = 10
)

// Request is flows that are of use only once the last has ended.
type Request struct {
	Flows  []Flow
	Waited time.Duration
}

// ScheduleRound plans requests together for a low mean of their completion times, and returns the plan of each.
// A request is never held up by those ranked after it, which fill the gaps that it leaves.
// If horizon is set, no piece starts after it: that saves work for a caller who will plan again by then.
func ScheduleRound(network Network, requests []Request, guard, horizon time.Duration) ([]Plan, error) {
	p, err := newProblem(network, requests, guard)
	if err != nil {
		return nil, err
	}
	if horizon == 0 {
		return p.plans(p.round(forever)), nil
	}
	return p.plans(p.round(horizon.Seconds() / p.tick)), nil
}

func (p *problem) round(until float64) schedule {
	order := p.leastMeanOrder()
	// Overdue requests go before all others, oldest first, so that none starves.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.overdueAge(b), p.overdueAge(a)) })
	for rank, id := range order {
		p.requests[id].rank = int32(rank)
	}
	return schedule{Round, p.list(p.whole(p.busiestFirst()), p.guard, until)}
}

func (p *problem) overdueAge(id int) time.Duration {
	if request := &p.requests[id]; (request.Waited - patience).Seconds() > overdueFactor*request.bound*p.tick {
		return request.Waited
	}
	return 0
}

// leastMeanOrder is Sincronia's order, built from the back: at the busiest link, the request with
// the least weight for its load goes last, and the others there lose weight in that proportion.
func (p *problem) leastMeanOrder() []int {
	type user struct {
		request int
		ticks   float64
	}
	users, totals := make([][]user, len(p.links)), make([]float64, len(p.links))
	var idle, order []int
	for id, request := range p.requests {
		for _, load := range request.loads {
			users[load.link] = append(users[load.link], user{id, load.ticks})
			totals[load.link] += load.ticks
		}
		if len(request.loads) == 0 {
			idle = append(idle, id)
		}
	}
	weights := slices.Repeat([]float64{1}, len(p.requests))
	price := func(u user) float64 { return weights[u.request] / u.ticks }
	for len(order)+len(idle) < len(p.requests) {
		busiest := users[slices.Index(totals, slices.Max(totals))]
		// Of equals, the later request goes last.
		last := slices.MinFunc(busiest, func(a, b user) int { return cmp.Or(cmp.Compare(price(a), price(b)), b.request-a.request) })
		least := price(last)
		for _, u := range busiest {
			weights[u.request] = max(0, weights[u.request]-least*u.ticks)
		}
		for _, load := range p.requests[last.request].loads {
			users[load.link] = slices.DeleteFunc(users[load.link], func(u user) bool { return u.request == last.request })
			if totals[load.link] -= load.ticks; len(users[load.link]) == 0 {
				totals[load.link] = -forever
			}
		}
		order = append(order, last.request)
	}
	slices.Reverse(order)
	return append(idle, order...)
}
