package contention

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/simulator/internal/events"
)

// keptRoutes is how many routes are remembered while nothing is on them.
const keptRoutes = 1 << 16

// link is one direction of a link.
type link struct {
	// capacity is in bytes a nanosecond, like every rate here.
	capacity float64
	busy     []*route

	// The rest is the solver's: what is not yet given out, and to how many messages.
	visited  uint64
	spare    float64
	messages int
}

// route carries the messages from one node to another. They all get the same rate, so they need only one timer.
type route struct {
	fair     *Fair
	key      int
	links    []*link
	messages byEnd
	carried  int
	// served is what a message would have had by the time since, had it been there from the start.
	served, rate float64
	since        time.Duration
	timer        events.Timer

	visited uint64
	solved  bool
}

type inFlight struct {
	endsAt float64
	number int
	done   events.Handler
}

// byEnd is a heap, with the message that ends first on top.
type byEnd []inFlight

func (h byEnd) Len() int      { return len(h) }
func (h byEnd) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h byEnd) Less(i, j int) bool {
	return h[i].endsAt < h[j].endsAt || h[i].endsAt == h[j].endsAt && h[i].number < h[j].number
}

func (h *byEnd) Push(message any) { *h = append(*h, message.(inFlight)) }

func (h *byEnd) Pop() any {
	last := len(*h) - 1
	done := (*h)[last].done
	*h = slices.Delete(*h, last, last+1)
	return done
}

func (f *Fair) route(from, to int) *route {
	key := from*len(f.up) + to
	r := f.routes[key]
	if r == nil {
		r = &route{fair: f, key: key, links: f.linksBetween(from, to)}
		r.timer.Handler, f.routes[key] = r, r
	}
	return r
}

func (f *Fair) linksBetween(from, to int) []*link {
	network := f.wires.network
	if !network.IsTree() {
		pair := &link{capacity: f.wires.rate(f.wires.path(from, to).Bandwidth)}
		// An estimated pair may be faster than any listed one.
		f.up[from].capacity, f.down[to].capacity = max(f.up[from].capacity, pair.capacity), max(f.down[to].capacity, pair.capacity)
		return []*link{&f.up[from], pair, &f.down[to]}
	}
	links, above := []*link{&f.up[from], &f.down[to]}, []int{}
	for vertex := network.Parent(to); vertex != cluster.NoParent; vertex = network.Parent(vertex) {
		above = append(above, vertex)
	}
	top := network.Parent(from)
	for ; !slices.Contains(above, top); top = network.Parent(top) {
		links = append(links, &f.up[top])
	}
	for _, vertex := range above[:slices.Index(above, top)] {
		links = append(links, &f.down[vertex])
	}
	return links
}

// Carry implements Model.
func (f *Fair) Carry(from, to int, bytes int64, done events.Handler) {
	r := f.route(from, to)
	if len(r.messages) == 0 {
		r.served, r.rate = 0, 0
		for _, l := range r.links {
			l.busy = append(l.busy, r)
		}
	}
	r.catchUp()
	r.carried++
	r.messages = append(r.messages, inFlight{r.served + float64(bytes), r.carried, done}) // heap.Push would allocate
	heap.Fix(&r.messages, len(r.messages)-1)
	r.changed()
}

func (r *route) catchUp() {
	now := r.fair.clock.Now
	// The conversion forbids a fused multiply-add, which would differ between machines.
	r.served, r.since = r.served+float64(r.rate*float64(now-r.since)), now
}

// Fire ends the first message.
func (r *route) Fire() {
	r.catchUp()
	done := heap.Pop(&r.messages).(events.Handler)
	if len(r.messages) == 0 {
		for _, l := range r.links {
			i := slices.Index(l.busy, r)
			l.busy = slices.Delete(l.busy, i, i+1)
		}
		if len(r.fair.routes) > keptRoutes {
			delete(r.fair.routes, r.key)
		}
	}
	r.changed()
	done.Fire()
}

// changed sets the route's rate if it has its links to itself, and otherwise leaves that to the solver.
func (r *route) changed() {
	r.fair.clock.Stop(&r.timer)
	own, bottleneck := min(len(r.messages), 1), math.Inf(1)
	for _, l := range r.links {
		if len(l.busy) > own {
			r.fair.solveSoon(r.links)
			return
		}
		bottleneck = min(bottleneck, l.capacity)
	}
	if own > 0 {
		r.setRate(bottleneck / float64(len(r.messages)))
	}
}

func (r *route) setRate(rate float64) {
	if rate != r.rate || !r.timer.IsSet() {
		r.catchUp()
		r.rate = rate
		r.fair.clock.After(events.Nanoseconds((r.messages[0].endsAt-r.served)/rate), &r.timer)
	}
}
