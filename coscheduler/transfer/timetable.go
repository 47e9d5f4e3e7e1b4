package transfer

import (
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// latestDue keeps an absurdly long plan within a Duration.
const latestDue = 365 * 24 * time.Hour

// Turn is a piece of a plan as a receiver grants it: once the turns of After are over, or when it is due, whichever is first.
// So a faster network than was planned for runs ahead, and a slow node holds no one up.
type Turn struct {
	// Request and Flow are indices into what was asked. The turn lets the flow send up to Until bytes in all.
	Request, Flow int
	Until         int64
	Due           time.Duration
	// After has the turns whose place it takes on each port and shared uplink.
	After []int
}

// Timetable plans requests for movers, and returns the plans with their turns.
//
// Where the plan ends after the lower bound, as with a fast port and slow partners, turns are due
// that much sooner. They then overlap, and TCP fills what the plan would leave idle.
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
	haste := min(1, p.bound/p.makespan(s))
	turns, sent := make([]Turn, len(s.cuts)), make([]int64, len(p.pairs))
	// lanes has, for each link, the turns that none has followed yet, by their end.
	lanes := make([]heap, len(p.links))
	for i, c := range s.cuts {
		pair, end := &p.pairs[c.pair], p.end(c)
		sent[c.pair] += c.bytes
		due := max(0, c.start-end*(1-haste)) * p.tick * float64(time.Second)
		turns[i] = Turn{Request: int(pair.request), Flow: int(pair.flow), Until: sent[c.pair], Due: time.Duration(min(due, float64(latestDue)))}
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
