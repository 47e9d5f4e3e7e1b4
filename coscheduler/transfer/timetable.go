package transfer

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// latestDue keeps an absurdly long plan within a Duration.
	latestDue = 365 * 24 * time.Hour
	// nearlyBusiest allows for equal links that were measured a little apart.
	nearlyBusiest = 0.98
)

// Turn is a piece of a plan as a receiver grants it: once the turns of After are over, or when it is due, whichever is first.
// So a faster network than was planned for runs ahead, and a slow node holds no one up.
type Turn struct {
	// Request and Flow are indices into what was asked. The turn lets the flow send up to Until bytes in all.
	Request, Flow int
	Until         int64
	Due           time.Duration
	// After has the turns whose place it takes on each port and shared uplink.
	After []int
	// Urgent says that it crosses one of the busiest links, where any delay is the whole plan's. Once due, it yields to no other turn.
	Urgent bool
}

// Timetable plans requests for movers, and returns the plans with their turns.
func Timetable(network *cluster.Network, requests []Request) ([]Plan, []Turn, error) {
	p, err := newProblem(Network{Known: network, oneStream: true}, requests, 0)
	if err != nil {
		return nil, nil, err
	}
	var s schedule
	if len(requests) == 1 {
		s = p.solve(p.likeliest())
	} else {
		s = p.round(forever)
	}
	dues := p.dues(s.cuts)
	isBusiest := func(link int32) bool { return p.loads[link] >= nearlyBusiest*p.bound }
	turns, sent := make([]Turn, len(s.cuts)), make([]int64, len(p.pairs))
	// lanes has, for each link, the turns that none has followed yet, by their end.
	lanes := make([]heap, len(p.links))
	for i, c := range s.cuts {
		pair, end := &p.pairs[c.pair], p.end(c)
		sent[c.pair] += c.bytes
		turns[i] = Turn{Request: int(pair.request), Flow: int(pair.flow), Until: sent[c.pair], Due: dues[i], Urgent: slices.ContainsFunc(pair.links, isBusiest)}
		for _, id := range pair.links {
			if len(lanes[id]) > 0 && lanes[id][0].key <= c.start*(1+tolerance) {
				if before := int(lanes[id].pop().id); !slices.Contains(turns[i].After, before) {
					turns[i].After = append(turns[i].After, before)
				}
			}
			lanes[id].push(end, int32(i))
		}
	}
	return p.plans(s), turns, nil
}

// dues returns each piece's start, or an earlier time if one of its links could otherwise not end by the lower bound.
// So turns overlap where a plan would leave a busy link idle, as when slow senders take turns at a fast receiver.
func (p *problem) dues(cuts []cut) []time.Duration {
	dues := make([]time.Duration, len(cuts))
	// These hold the time that later pieces need.
	ofLink, ofPair := make([]float64, len(p.links)), make([]float64, len(p.pairs))
	for i, c := range slices.Backward(cuts) {
		pair, length, later := &p.pairs[c.pair], p.end(c)-c.start, ofPair[c.pair]
		ofPair[c.pair] += length
		for _, id := range pair.links {
			later = max(later, ofLink[id])
			ofLink[id] += length * float64(pair.rate/p.links[id].capacity)
		}
		due := max(0, min(c.start, p.bound-later-length)) * p.tick
		dues[i] = time.Duration(min(due, latestDue.Seconds()) * float64(time.Second))
	}
	return dues
}
