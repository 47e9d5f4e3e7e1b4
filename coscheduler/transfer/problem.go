package transfer

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// tolerance forgives the rounding of sums.
	tolerance             = 1e-12
	bytesPerSecondPerMbps = 1e6 / 8
)

// problem is requests made ready for planning. Its time is in ticks: what one byte takes on
// the fastest path. With equal ports all times are so whole numbers, and ties are exact.
type problem struct {
	requests []request
	pairs    []pair
	links    []link
	// tick is in seconds.
	tick, guard float64
	// loads has each link's time, and bound is the busiest's.
	loads []float64
	bound float64
	// convoys is the highest of the pairs' numbers.
	convoys int32
	// uneven says that the paths differ in rate.
	uneven bool
	// longestFirst orders the pairs. Callers must not change its result.
	longestFirst func() []int32
}

type request struct {
	Request
	// Its pairs are those from first up to last.
	first, last int32
	bound       float64
	loads       []load
	// rank is lower for a request that goes first.
	rank int32
}

// load is the time that a link needs for one request.
type load struct {
	link  int32
	ticks float64
}

// pair is all that one request has from one node for another.
type pair struct {
	request, flow, convoy int32
	bytes                 int64
	rate                  cluster.Mbps
	perByte               float64
	// links are the sending port, the receiving port, and the uplinks that can be overfilled.
	links []int32
	// busiest is the request's greatest load on those links.
	busiest float64
}

func (p *pair) length() float64 { return float64(p.bytes) * p.perByte }

// link is one direction of a port or of an uplink.
type link struct {
	isPort   bool
	capacity cluster.Mbps
	// offered is the most that the ports under an uplink can put on it.
	offered cluster.Mbps
	// offeredTo counts the uplinks above a port whose offered includes it.
	offeredTo int
}

// sharesUplinks reports whether the ports under some uplink could overfill it.
func (p *problem) sharesUplinks() bool { return p.convoys > 0 }

// share is the part of a link that a pair takes while it runs.
func (p *problem) share(pair *pair, id int32) float64 {
	if link := &p.links[id]; !link.isPort {
		return float64(pair.rate / link.capacity)
	}
	return 1
}

func newProblem(network Network, requests []Request, guard time.Duration) (*problem, error) {
	if network.PortRate < 0 || (network.Known == nil && network.PortRate == 0) || guard < 0 {
		return nil, errors.New("a plan needs a network or a positive rate of ports, and a guard that is not negative")
	}
	b := builder{problem: &problem{}, router: newRouter(network)}
	for _, asked := range requests {
		if err := b.addRequest(asked); err != nil {
			return nil, err
		}
	}
	p := b.problem
	if len(p.pairs) > 0 {
		p.tick = 1 / (float64(b.fastest) * bytesPerSecondPerMbps)
		p.guard = guard.Seconds() * float64(b.fastest) * bytesPerSecondPerMbps
	}
	p.weigh(b.fastest)
	p.numberConvoys()
	p.longestFirst = sync.OnceValue(func() []int32 {
		return p.orderBy(func(pair *pair) sortKey { return sortKey{-pair.length()} })
	})
	return p, nil
}

// weigh finds every load and bound, and drops the uplinks that limit nothing.
func (p *problem) weigh(fastest cluster.Mbps) {
	own := make([]float64, len(p.links))
	p.loads = make([]float64, len(p.links))
	for i := range p.requests {
		request := &p.requests[i]
		pairs := p.pairs[request.first:request.last]
		for j := range pairs {
			pair := &pairs[j]
			pair.perByte, p.uneven = float64(fastest/pair.rate), p.uneven || pair.rate < fastest
			for _, id := range pair.links {
				if own[id] == 0 {
					request.loads = append(request.loads, load{link: id})
				}
				own[id] += float64(pair.bytes) * float64(fastest/p.links[id].capacity)
			}
		}
		for j := range pairs {
			pair := &pairs[j]
			for _, id := range pair.links {
				pair.busiest = max(pair.busiest, own[id])
			}
			pair.links = slices.DeleteFunc(pair.links, func(id int32) bool {
				return !p.links[id].isPort && p.links[id].offered <= p.links[id].capacity*(1+tolerance)
			})
		}
		for j, used := range request.loads {
			request.loads[j].ticks, own[used.link] = own[used.link], 0
			p.loads[used.link] += request.loads[j].ticks
			request.bound, p.bound = max(request.bound, request.loads[j].ticks), max(p.bound, p.loads[used.link])
		}
	}
}

// busiestPort returns the greatest sum, over the ports, of what weight gives their pairs.
func (p *problem) busiestPort(weight func(*pair) float64) (greatest float64) {
	sums := make([]float64, len(p.links))
	for i := range p.pairs {
		for _, port := range p.pairs[i].links[:2] {
			sums[port] += weight(&p.pairs[i])
			greatest = max(greatest, sums[port])
		}
	}
	return greatest
}

// portBound is the longest that a port is held, if each pair holds it for its length and padding.
func (p *problem) portBound(padding float64) float64 {
	return p.busiestPort(func(pair *pair) float64 { return pair.length() + padding })
}
